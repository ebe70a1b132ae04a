import { randomUUID } from "node:crypto";
import { messageOf, PermanentError } from "../../common/errors.js";
import { type Dispatch, dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Issue } from "../../dispatch/model/issue.js";
import type { Tracker, TrackerEvent } from "../../platforms/tracker.js";
import { findByPull, idsBlockedBy, loadDispatch } from "../../store/dispatches/queries.js";
import type { IgnoredEvent } from "../../store/dispatches/records.js";
import { recordIgnored } from "../../store/ignored.js";
import { addToInbox, type InboxEntry, inboxEntrySchema } from "../../store/inbox.js";
import { type JobContext, retryJob } from "../../store/queues/retry.js";
import type { Services } from "../services.js";
import { queueWatchesForBranches } from "../sweeps/merge-watch.js";
import { queueInspections } from "../sweeps/pull-requests.js";
import { eventFor } from "./events.js";
import { outsiderEventFor, withInclusion } from "./outsiders.js";
import { applyPullComment, queuePullReads } from "./pull-audits.js";

type IgnoreReason = Omit<IgnoredEvent, "at">;

const REPEATS = ["already_live", "not_live", "not_dispatched", "stale", "duplicate"];

/** Applies one stored webhook to its dispatch, or records why it was ignored. */
export async function handleInboxEntry(services: Services, context: JobContext): Promise<void> {
  const entry = inboxEntrySchema.parse(context.job.data);
  await retryJob(context, {
    id: entry.key,
    log: services.log.child({ tracker: entry.tracker, delivery: entry.key }),
    attempt: async () => {
      const refusal = await applyEntry(services, entry, context.signal).catch(rethrowAsRetryable);
      // The sweep also finds events whose webhooks did arrive. Those repeats are not worth recording.
      if (refusal && !(entry.swept && REPEATS.includes(refusal.reason))) await record(services, refusal);
    },
    giveUp: (error) => record(services, { issue: null, reason: "not_processed", detail: messageOf(error) }),
  });
}

/** Sweeps where people can comment on a dispatch, and applies what is new. Entries are stored first, so none is lost. */
export async function applyMissedEvents(
  services: Services,
  { issue, target }: Dispatch,
  signal: AbortSignal,
): Promise<void> {
  const repos = [issue.identifier.split("#")[0] ?? "", target?.repo ?? ""];
  const host = target && services.platforms.hostOf(target.repo);
  for (const tracker of new Set([issue.tracker, host?.platform ?? issue.tracker]))
    await services.platforms.trackers[tracker]?.sweep(
      async (key, notice) => {
        const entry = { tracker, key, notice, swept: true };
        if ((await addToInbox(services.redis, entry)) === "stored") await applyEntry(services, entry, signal);
      },
      signal,
      repos,
    );
}

async function applyEntry(
  services: Services,
  entry: InboxEntry,
  signal: AbortSignal,
): Promise<IgnoreReason | undefined> {
  const tracker = services.platforms.tracker(entry.tracker);
  // An unacknowledged agent session only looks idle on the tracker, so the work goes on.
  await tracker.acknowledge?.(entry.notice, signal).catch((error: unknown) => {
    services.log.warn({ err: error, delivery: entry.key }, "could not acknowledge a session");
  });
  const trackerEvent = await tracker.interpret(entry.notice, signal);
  if (trackerEvent.kind === "ignored")
    return { issue: trackerEvent.issue, reason: trackerEvent.reason, detail: trackerEvent.detail };

  if (trackerEvent.kind === "pull") {
    await queuePullReads(services, entry.tracker, trackerEvent);
    await queueWatchesForBranches(services, trackerEvent.names);
    return queueInspections(services, trackerEvent);
  }

  const issue = trackerEvent.issue.identifier;
  if (trackerEvent.kind === "withdrawal" && trackerEvent.cause === "closed")
    await wakeBlocked(services, issue);
  const dispatch = await recoveredDispatch(services, trackerEvent, signal);
  const dispatchId = dispatch?.id ?? dispatchIdOf(trackerEvent.issue);
  const event = await eventFor(trackerEvent, dispatch);
  const eventId = `${entry.tracker}:${entry.key}`;
  if (!dispatch && trackerEvent.kind === "comment" && trackerEvent.onPullRequest) {
    const applied = await applyPullComment(services, trackerEvent, eventId, signal);
    if (applied) return applied.ignored && { issue, ...applied.ignored };
  }
  const ifOutsider = outsiderEventFor(tracker, trackerEvent, dispatch);
  if (typeof event === "string" && !ifOutsider) return { issue, reason: "not_for_the_bot", detail: event };

  // Anyone whom the tracker lets close or unassign an issue may cancel its work. Other events need authorisation.
  const { kind } = trackerEvent;
  if (kind !== "withdrawal" && !(await tracker.isAuthorised(trackerEvent.issue, trackerEvent.by, signal))) {
    await rejectSession(tracker, trackerEvent, signal);
    if (ifOutsider) await services.dispatcher.apply(dispatchId, eventId, ifOutsider);
    const detail = `${trackerEvent.by.name} may not direct the bot here.`;
    return { issue, reason: "not_authorised", detail };
  }
  if (typeof event === "string") return { issue, reason: "not_for_the_bot", detail: event };
  const complete =
    event.type === "commanded" ? await withInclusion(services.platforms, event, signal) : event;
  if (complete.type === "commanded" && complete.verb === "merge" && dispatch?.target) {
    const host = services.platforms.hostOf(dispatch.target.repo);
    complete.offHost = host !== undefined && host.platform !== entry.tracker;
  }
  const { ignored } = await services.dispatcher.apply(dispatchId, eventId, complete);
  return ignored && { issue, ...ignored };
}

/** Loads the event's dispatch, after recovering it from the issue's memo if Redis is behind. */
async function recoveredDispatch(
  services: Services,
  trackerEvent: TrackerEvent,
  signal: AbortSignal,
): Promise<Dispatch | null> {
  const { redis, recovery, log } = services;
  const onPull = trackerEvent.kind === "comment" && trackerEvent.onPullRequest;
  const load = async (): Promise<Dispatch | null> =>
    onPull
      ? dispatchOfPull(services, trackerEvent.issue)
      : (await loadDispatch(redis, dispatchIdOf(trackerEvent.issue))).dispatch;

  const known = await load();
  const starts =
    trackerEvent.kind !== "withdrawal" && typeof (await eventFor(trackerEvent, null)) !== "string";
  const issue = known?.issue ?? (starts ? trackerEvent.issue : null);
  try {
    // Most tracker events do not concern the bot, so they share one scan and cost no request each.
    await (issue ? recovery.check(issue, signal) : recovery.scan(trackerEvent.issue.tracker, signal));
  } catch (error) {
    if (trackerEvent.kind !== "withdrawal" || !known) throw error;
    log.warn(
      { err: error, issue: known.issue.identifier },
      "cancelling work although its issue could not be read",
    );
  }
  return load();
}

/** Another host may have a repo of the same name, whose people have no say over this one. */
async function dispatchOfPull({ redis, platforms }: Services, pull: Issue): Promise<Dispatch | null> {
  const dispatch = await findByPull(redis, pull.identifier);
  return dispatch?.target && platforms.hostOf(dispatch.target.repo)?.platform === pull.tracker
    ? dispatch
    : null;
}

async function wakeBlocked({ redis, dispatcher }: Services, blocker: string): Promise<void> {
  for (const id of await idsBlockedBy(redis, blocker))
    await dispatcher.apply(id, randomUUID(), { type: "blocker-closed" });
}

/** An outsider gets no comment, which they could use to flood the issue. Only their own session is closed. */
async function rejectSession(
  tracker: Tracker,
  { issue, session }: TrackerEvent,
  signal: AbortSignal,
): Promise<void> {
  if (session === undefined) return;
  const body = "You are not among the members who may direct Countersign.";
  await tracker.write(issue, `refusal-${session}`, { kind: "refusal", session, body }, signal);
}

/** The operator may still grant a missing permission, and the webhook will not be sent again. */
function rethrowAsRetryable(error: unknown): never {
  throw error instanceof PermanentError ? new Error(error.message, { cause: error }) : error;
}

async function record({ redis, redact, log }: Services, refusal: IgnoreReason): Promise<void> {
  log[refusal.reason === "own_write" ? "debug" : "info"](refusal, "event ignored");
  await recordIgnored(redis, { ...refusal, detail: redact(refusal.detail), at: Date.now() });
}
