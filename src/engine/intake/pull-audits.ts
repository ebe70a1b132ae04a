// How webhooks, comments and the sweep reach the audits of other people's pull requests.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { repoNamed } from "../../config/repo-names.js";
import { type Dispatch, dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Commanded } from "../../dispatch/model/events.js";
import type { Issue } from "../../dispatch/model/issue.js";
import { instructionIn } from "../../platforms/addressing.js";
import type { PullRequestFacts } from "../../platforms/code-host.js";
import { isOurBranch } from "../../platforms/forge/names.js";
import type { PullEvent, TrackerEvent } from "../../platforms/tracker.js";
import { fetchPull, type PullAddress, readPull } from "../../stages/pull-audit/read.js";
import { claimTurn } from "../../store/claims.js";
import { findByPull, loadDispatch } from "../../store/dispatches/queries.js";
import type { IgnoredEvent } from "../../store/dispatches/records.js";
import { upkeepJob } from "../jobs.js";
import { markPull, withdrawOthersPass } from "../pull-status.js";
import type { Services } from "../services.js";

/** The sweep reads a pull request that it has left alone, such as a draft, again after this many sweeps. */
const SWEEPS_BETWEEN_READS = 10;
const VERBS_BEFORE_AN_AUDIT: Commanded["verb"][] = ["audit", "status", "help"];
const headsSchema = z.record(z.string(), z.string());

interface ConfiguredPull extends PullAddress {
  issue: Issue;
}

/** Queues a reading of each pull request that the event offers, or that has been audited. */
export async function queuePullReads(services: Services, tracker: string, event: PullEvent): Promise<void> {
  const offered = event.offered && `${event.offered.repo}#${event.offered.number}`;
  for (const name of new Set([...event.names, offered ?? ""])) {
    const pull = pullNamed(services, tracker, name);
    if (!pull) continue;
    if (event.forHostQueue)
      await services.queues.add(
        upkeepJob(randomUUID(), { task: "mark-group", dispatchId: dispatchIdOf(pull.issue) }),
      );
    const isWanted = name === offered && modeOf(services, pull) !== "never";
    if ((await auditOf(services, pull)) || (isWanted && !(await findByPull(services.redis, name))))
      await queueRead(services, pull);
  }
}

/** Null if the comment is no command for an audit of someone else's pull request. */
export async function applyPullComment(
  services: Services,
  comment: Extract<TrackerEvent, { kind: "comment" }>,
  eventId: string,
  signal: AbortSignal,
): Promise<{ ignored?: Omit<IgnoredEvent, "at" | "issue"> } | null> {
  const { platforms, recovery, dispatcher } = services;
  const { issue: place, by, at, remark, botNames, addressed } = comment;
  const pull = pullNamed(services, place.tracker, place.identifier, place.url);
  const instruction = pull && (await instructionIn(remark.body, botNames, addressed));
  if (!pull || !instruction) return null;
  const known = await auditOf(services, pull);
  if (!known && !VERBS_BEFORE_AN_AUDIT.includes(instruction.verb)) return null;
  if (!(await platforms.tracker(place.tracker).isAuthorised(place, by, signal)))
    return { ignored: { reason: "not_authorised", detail: `${by.name} may not direct the bot here.` } };

  const { issue } = pull;
  await recovery.check(issue, signal);
  const act = { issue, by, at, issueText: null, session: null };
  const command: Commanded = { type: "commanded", via: "comment", id: remark.id, ...instruction, ...act };
  if (!known || command.verb === "audit" || command.verb === "retry") {
    const fetched = await fetchPull(services, pull, signal);
    if (isOwn(fetched.facts)) return null;
    command.reading = (await readPull(services, pull, signal, fetched)).reading;
  }
  return dispatcher.apply(dispatchIdOf(issue), eventId, command);
}

/** Reads the pull request, which may start, supersede, void or end its audit. */
export async function inspectOtherPull(
  services: Services,
  address: PullAddress,
  signal: AbortSignal,
): Promise<void> {
  const fetched = await fetchPull(services, address, signal);
  const { host, facts } = fetched;
  if (facts.state === "open") await withdrawOthersPass(services, address, facts.head, signal);
  const pull = { ...address, issue: host.conversationOf({ ...address, url: facts.url }) };
  if (isOwn(facts) || (modeOf(services, pull) !== "all" && !(await auditOf(services, pull)))) return;
  await services.recovery.check(pull.issue, signal);
  const { reading } = await readPull(services, pull, signal, fetched);
  const id = dispatchIdOf(pull.issue);
  await services.dispatcher.apply(id, randomUUID(), { type: "pull-read", reading });
  // This makes up for a status that could not be set when the state changed.
  await markPull(services, id, signal);
}

/** The host's own merge queue wants its required statuses on the group's commit too, so the verdict is copied there. */
export async function markMergeGroup(
  { redis, platforms }: Services,
  dispatchId: string,
  signal: AbortSignal,
): Promise<void> {
  const { dispatch } = await loadDispatch(redis, dispatchId);
  if (!dispatch?.pullAudit || !dispatch.target) return;
  const { target, pullAudit, state } = dispatch;
  const host = platforms.hostOf(target.repo);
  const facts = await host?.readMergeFacts(target.repo, pullAudit.number, signal);
  const group = facts?.hostQueue?.group;
  if (!group || state !== "done" || facts.head !== pullAudit.head) return;
  const description = `Commit ${facts.head.slice(0, 10)} passed. This group was not checked`;
  await host?.markAudited(target.repo, group.commit, description, pullAudit.url, signal, "success");
}

/** Finds the pull requests whose webhooks were lost, in the repos that audit all of them. */
export async function sweepOtherPulls(services: Services, signal: AbortSignal): Promise<void> {
  for (const repo of Object.keys(services.config.repos)) {
    try {
      await sweepRepo(services, repo, signal);
    } catch (error) {
      signal.throwIfAborted();
      services.log.warn(
        { err: error, repo },
        "could not list the open pull requests; the next sweep tries again",
      );
    }
  }
}

/** The first sweep under `all` only notes the open pull requests. Each of those is audited after its next push. */
async function sweepRepo(services: Services, repo: string, signal: AbortSignal): Promise<void> {
  const { shared, platforms, redis, config } = services;
  const key = `older-pulls:${repo.toLowerCase()}`;
  const stored = await shared.get(key);
  const host = modeOf(services, { repo }) === "all" ? platforms.hostOf(repo) : undefined;
  if (!host) return stored ? shared.set(key, "") : undefined;
  const open = await host.listOpenPulls(repo, signal);
  if (!stored)
    return shared.set(
      key,
      JSON.stringify(Object.fromEntries(open.map(({ number, head }) => [number, head]))),
    );
  const older = headsSchema.parse(JSON.parse(stored));
  for (const { number, head } of open.filter((one) => older[one.number] !== one.head)) {
    const name = `${repo}#${number}`;
    const pull = pullNamed(services, host.platform, name);
    const known = pull && (await auditOf(services, pull))?.pullAudit;
    if (!pull || (known?.head === head && known.state === "open") || (await findByPull(redis, name)))
      continue;
    if (await claimTurn(redis, `pull:${name}:${head}`, config.limits.sweep * SWEEPS_BETWEEN_READS))
      await queueRead(services, pull);
  }
}

/** Null unless `name` is a pull request's, in a repo that is configured on this tracker's host. */
function pullNamed(
  { config, platforms }: Services,
  tracker: string,
  name: string,
  url = "",
): ConfiguredPull | null {
  const [, given = "", digits] = /^([^:]+)#(\d+)$/.exec(name) ?? [];
  const repo = repoNamed(config.repos, given);
  const host = repo === undefined ? undefined : platforms.hostOf(repo);
  if (repo === undefined || host?.platform !== tracker) return null;
  const number = Number(digits);
  return { repo, number, issue: host.conversationOf({ repo, number, url }) };
}

/** The bot's own pull request is left to its dispatch, even while Redis does not link the two. */
function isOwn({ fromFork, branch }: PullRequestFacts): boolean {
  return !fromFork && isOurBranch(branch);
}

function modeOf({ config }: Services, { repo }: { repo: string }): string {
  return config.repos[repo]?.pullRequests.audit ?? "never";
}

async function auditOf({ redis }: Services, { issue }: ConfiguredPull): Promise<Dispatch | null> {
  return (await loadDispatch(redis, dispatchIdOf(issue))).dispatch;
}

function queueRead({ queues, config }: Services, { repo, number }: PullAddress): Promise<void> {
  return queues.add(upkeepJob(randomUUID(), { task: "read-pull", repo, number }, config.limits.debounce));
}
