import { randomUUID } from "node:crypto";
import { messageOf, PermanentError } from "../../common/errors.js";
import { type Dispatch, dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Tracker, TrackerEvent } from "../../platforms/tracker.js";
import { findDispatch, idsBlockedBy, loadDispatch } from "../../store/dispatches/queries.js";
import type { IgnoredEvent } from "../../store/dispatches/records.js";
import { recordIgnored } from "../../store/ignored.js";
import { type InboxEntry, inboxEntrySchema } from "../../store/inbox.js";
import { type JobContext, retryJob } from "../../store/queues/retry.js";
import type { Services } from "../services.js";
import { lookAtPullRequests } from "../sweeps/pull-requests.js";
import { eventFor } from "./events.js";

type Refusal = Omit<IgnoredEvent, "at">;

const REPEATS = ["already_live", "not_live", "not_dispatched", "stale", "duplicate"];

/** Takes one stored webhook to the dispatch that it concerns, or records why it goes no further. */
export async function handleInboxEntry(services: Services, context: JobContext): Promise<void> {
  const letter = inboxEntrySchema.parse(context.job.data);
  await retryJob(context, {
    id: letter.key,
    log: services.log.child({ tracker: letter.tracker, delivery: letter.key }),
    attempt: async () => {
      const refusal = await admit(services, letter, context.signal).catch(keepTrying);
      // The sweep finds again much that did arrive, which is no news.
      if (refusal && !(letter.swept && REPEATS.includes(refusal.reason))) await record(services, refusal);
    },
    giveUp: (error) => record(services, { issue: null, reason: "not_processed", detail: messageOf(error) }),
  });
}

async function admit(
  services: Services,
  letter: InboxEntry,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const tracker = services.trackers.of(letter.tracker);
  // A session that has no sign of life only looks dead. That is no reason to hold up its work.
  await tracker.acknowledge?.(letter.notice, signal).catch((error: unknown) => {
    services.log.warn({ err: error, delivery: letter.key }, "could not acknowledge a session");
  });
  const gesture = await tracker.interpret(letter.notice, signal);
  if (gesture.kind === "ignored")
    return { issue: gesture.issue, reason: gesture.reason, detail: gesture.detail };

  if (gesture.kind === "pull") return lookAtPullRequests(services, gesture.names);

  const issue = gesture.issue.identifier;
  if (gesture.kind === "withdrawal" && gesture.cause === "closed") await wakeBlocked(services, issue);
  const dispatch = await recoveredDispatch(services, gesture, signal);
  const dispatchId = dispatch?.id ?? dispatchIdOf(gesture.issue);
  const event = await eventFor(gesture, dispatch);
  if (typeof event === "string") return { issue, reason: "not_for_the_bot", detail: event };

  // Whoever the tracker lets close or unassign an issue may call the work off. All else needs authority.
  if (gesture.kind !== "withdrawal" && !(await tracker.isAuthorised(gesture.issue, gesture.by, signal))) {
    await turnAway(tracker, gesture, signal);
    return { issue, reason: "not_authorised", detail: `${gesture.by.name} may not direct the bot here.` };
  }
  const { ignored } = await services.dispatcher.apply(dispatchId, `${letter.tracker}:${letter.key}`, event);
  return ignored && { issue, ...ignored };
}

/** The dispatch that a gesture concerns, once the store has caught up with what the tracker shows. */
async function recoveredDispatch(
  services: Services,
  gesture: TrackerEvent,
  signal: AbortSignal,
): Promise<Dispatch | null> {
  const { redis, recovery, log } = services;
  const onPull = gesture.kind === "comment" && gesture.onPullRequest;
  const load = async (): Promise<Dispatch | null> =>
    onPull
      ? findDispatch(redis, gesture.issue.identifier)
      : (await loadDispatch(redis, dispatchIdOf(gesture.issue))).dispatch;

  const known = await load();
  const starts = gesture.kind !== "withdrawal" && typeof (await eventFor(gesture, null)) !== "string";
  const issue = known?.issue ?? (starts ? gesture.issue : null);
  try {
    // Most of what happens on a tracker is no concern of the bot's, and is worth no request of its own.
    await (issue ? recovery.check(issue, signal) : recovery.survey(gesture.issue.tracker, signal));
  } catch (error) {
    if (gesture.kind !== "withdrawal" || !known) throw error;
    log.warn({ err: error, issue: known.issue.identifier }, "calling work off without a look at its issue");
  }
  return load();
}

async function wakeBlocked({ redis, dispatcher }: Services, blocker: string): Promise<void> {
  for (const id of await idsBlockedBy(redis, blocker))
    await dispatcher.apply(id, randomUUID(), { type: "blocker-closed" });
}

/** An outsider gets no comment, which they could use to flood the issue. Only their own session is closed. */
async function turnAway(
  tracker: Tracker,
  { issue, session }: TrackerEvent,
  signal: AbortSignal,
): Promise<void> {
  if (session === undefined) return;
  const body = "You are not among the members who may direct Countersign.";
  await tracker.write(issue, `refusal-${session}`, { kind: "refusal", session, body }, signal);
}

/** The operator may yet grant a missing permission, and the webhook will not come again. */
function keepTrying(error: unknown): never {
  throw error instanceof PermanentError ? new Error(error.message, { cause: error }) : error;
}

async function record({ redis, redact, log }: Services, refusal: Refusal): Promise<void> {
  log[refusal.reason === "own_write" ? "debug" : "info"](refusal, "event ignored");
  await recordIgnored(redis, { ...refusal, detail: redact(refusal.detail), at: Date.now() });
}
