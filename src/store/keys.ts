import type { State } from "../dispatch/model/states.js";

/** Every key of the stored format, apart from BullMQ's and the adapters' shared state. */
export const keys = {
  format: "cs:format",
  apiToken: "cs:api-token",
  /** Stream of webhooks that were acknowledged and are not yet jobs. */
  inbox: "cs:inbox",
  received: (key: string): string => `cs:received:${key}`,
  applied: (eventId: string): string => `cs:applied:${eventId}`,
  claim: (name: string): string => `cs:claim:${name}`,
  /** Hash of `version`, `order`, `run` and `data`, which is the dispatch as JSON. */
  dispatch: (id: string): string => `cs:dispatch:${id}`,
  history: (id: string): string => `cs:history:${id}`,
  /** Stream of what a dispatch's agents said and did. */
  transcript: (id: string): string => `cs:transcript:${id}`,
  /** Lists of the messages on a dispatch's issue, and of its audits with their diffs. */
  messages: (id: string): string => `cs:messages:${id}`,
  audits: (id: string): string => `cs:audits:${id}`,
  /** Hash of a dispatch's exams, by version of its task. */
  exams: (id: string): string => `cs:exams:${id}`,
  /** The tracker writes that are still to go out, in order. */
  writes: (id: string): string => `cs:writes:${id}`,
  failedWrites: (id: string): string => `cs:failed-writes:${id}`,
  /** The ids of the dispatches with failed writes, scored by when the last was set aside. */
  withFailedWrites: "cs:with-failed-writes",
  /** Hash, by dispatch id, of the write that is being retried. */
  failingWrites: "cs:failing-writes",
  /** Jobs that are decided and perhaps not yet queued, scored by time. */
  outbox: "cs:outbox",
  order: "cs:order",
  /** Dispatch ids, scored by order of creation. */
  index: (state: State | "all"): string => `cs:index:${state}`,
  /** A line of searchable text for each dispatch, scored by order of creation. */
  search: "cs:search",
  /** The ids of the dispatches that need a person, scored by since when. */
  needy: "cs:needy",
  /** The ids of the dispatches that have a run. */
  running: "cs:running",
  openPulls: "cs:open-pulls",
  /** The ids of a repo's queued dispatches, scored by order of joining, and the repos that have any. */
  mergeQueue: (repo: string): string => `cs:merge-queue:${repo.toLowerCase()}`,
  mergingRepos: "cs:merging-repos",
  pullTurn: "cs:pull-turn",
  /** The ids of the dispatches that have waited for this issue to close. */
  blockedBy: (identifier: string): string => `cs:blocked-by:${identifier.toLowerCase()}`,
  /** The ids of the ended dispatches that retention has not reached, scored by the steady time at which they ended. */
  ended: "cs:ended",
  /** Hash of the steady time, and of the clock when that last advanced. */
  steadyTime: "cs:steady-time",
  /** How often a tracker write has been begun. */
  tries: (writeId: string): string => `cs:tries:${writeId}`,
  /** Hash of an incident: its episodes, and what its channel has been sent. */
  incident: (id: string): string => `cs:incident:${id}`,
  /** The ids of an incident's episodes that are not known to have ended. */
  incidentOpen: (id: string): string => `cs:incident-open:${id}`,
  /** One dispatch's recent episodes for one reason and channel, scored by when they began. */
  episodes: (name: string): string => `cs:spells:${name}`,
  /** The id of an episode's incident, and of the incident that a group's next episode would join. */
  incidentOf: (episodeId: string): string => `cs:incident-of:${episodeId}`,
  incidentFor: (group: string): string => `cs:incident-for:${group}`,
  /** Hash of a local issue's `data`, `state` and `status`, the `key` of its draft, and the ids of its comments. */
  localIssue: (id: string): string => `cs:local-issue:${id}`,
  localComments: (id: string): string => `cs:local-comments:${id}`,
  /** The local issues' ids, scored by when they were filed; their ids by draft key; and the last id. */
  localIssues: "cs:local-issues",
  localFiled: "cs:local-filed",
  localCount: "cs:local-count",
  /** A schedule's state, as JSON. */
  schedule: (name: string): string => `cs:schedule:${name}`,
  /** A counter that goes down only if Redis is restored from a backup or loses data. */
  pulse: "cs:pulse",
  probe: "cs:probe",
  /** Lower-cased names of issues, pull requests and branches, such as `eng-12`, `acme/api!13` and `acme/api:main`, to dispatch ids. */
  identifiers: "cs:identifiers",
  ignored: "cs:ignored",
  /** The ignored events that only echo the bot's own writes. They outnumber all the others. */
  echoes: "cs:echoes",
  /** Hash of when each tracker's last webhook came, with a good signature and with a bad one. */
  lastWebhooks: "cs:last-webhooks",
  spend: (id: string): string => `cs:spend:${id}`,
  spendOn: (day: string): string => `cs:spend-on:${day}`,
  /** Hash of the counters of the dispatches that began on a day. */
  stats: (day: string): string => `cs:stats:${day}`,
  /** Hash of a repo's lessons by id, and the set of the repos that have had any. */
  lessons: (repo: string): string => `cs:lessons:${repo}`,
  lessonRepos: "cs:lesson-repos",
  /** Hash, by dispatch id, of what keeps a repo from merging unreviewed. */
  suspensions: (repo: string): string => `cs:suspensions:${repo.toLowerCase()}`,
  hold: (account: string): string => `cs:hold:${account}`,
  /** The runs under one concurrency limit, scored by when their lease ends. */
  slots: (name: string): string => `cs:slots:${name}`,
  /** The jobs that wait for a worker, scored by their place, and the last place that each repo was given. */
  line: "cs:line",
  lastInLine: "cs:last-in-line",
  /** The channel on which the id of each changed dispatch is published. */
  changes: "cs:changes",
  /** The channel on which a dispatch's id is published when its transcript grows. */
  transcriptUpdates: "cs:transcript-news",
  /** Hash of each node's last heartbeat. */
  nodes: "cs:nodes",
  /** Digests of the recent wrong API tokens, from all clients and from one, scored by time. */
  guesses: "cs:guesses",
  guessesFrom: (client: string): string => `cs:guesses:${client}`,
  /** A client that has recently sent the right token. */
  knownClient: (client: string): string => `cs:known-client:${client}`,
  session: (digest: string): string => `cs:session:${digest}`,
};

export const QUEUE_PREFIX = "cs:queue";

/** Longer than any tracker goes on redelivering, which is seven days at most. */
export const DEDUPE_SECONDS = 8 * 24 * 60 * 60;
