import type { State } from "../dispatch/states.js";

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
  /** Stream of what its agents said and did. */
  transcript: (id: string): string => `cs:transcript:${id}`,
  /** The tracker writes that are still to go out, in order. */
  writes: (id: string): string => `cs:writes:${id}`,
  failedWrites: (id: string): string => `cs:failed-writes:${id}`,
  /** Jobs that are decided and perhaps not yet queued, scored by time. */
  outbox: "cs:outbox",
  order: "cs:order",
  /** Dispatch ids, scored by order of creation. */
  index: (state: State | "all"): string => `cs:index:${state}`,
  /** The ids of the dispatches that have a run. */
  running: "cs:running",
  openPulls: "cs:open-pulls",
  /** The ids of the dispatches that have waited for this issue to close. */
  blockedBy: (identifier: string): string => `cs:blocked-by:${identifier.toLowerCase()}`,
  /** The ids of the ended dispatches that retention has not reached, scored by when they ended. */
  ended: "cs:ended",
  /** How often a tracker write has been begun. */
  tries: (writeId: string): string => `cs:tries:${writeId}`,
  /** Hash of the dispatches that are in trouble for one reason, and of what one channel has been told of them. */
  incident: (id: string): string => `cs:incident:${id}`,
  /** The id of the incident that a spell of trouble belongs to, and of the one that more of its kind would join. */
  incidentOf: (troubleId: string): string => `cs:incident-of:${troubleId}`,
  incidentFor: (group: string): string => `cs:incident-for:${group}`,
  probe: "cs:probe",
  /** Lower-cased names of issues, pull requests and branches, such as `eng-12`, to dispatch ids. */
  identifiers: "cs:identifiers",
  ignored: "cs:ignored",
  spend: (id: string): string => `cs:spend:${id}`,
  spendOn: (day: string): string => `cs:spend-on:${day}`,
  hold: (account: string): string => `cs:hold:${account}`,
  /** The runs under one concurrency limit, scored by when their lease ends. */
  slots: (name: string): string => `cs:slots:${name}`,
  /** The jobs that wait for a worker, scored by their place, and the last place that each repo was given. */
  line: "cs:line",
  lastInLine: "cs:last-in-line",
  /** The channel on which the id of each changed dispatch is published. */
  changes: "cs:changes",
};

export const QUEUE_PREFIX = "cs:queue";

/** Longer than any tracker goes on redelivering, which is seven days at most. */
export const DEDUPE_SECONDS = 8 * 24 * 60 * 60;
