// With a broken config, the command line can halt a dispatch but cannot reach a tracker or channel. It leaves a
// job, and the service sends the status and the pings.
import type { Decision, Effect } from "../dispatch/decision.js";
import type { Verb } from "../dispatch/model/events.js";
import { pagingJobs } from "../escalation/paging.js";
import type { EffectContext, JobsAndWrites } from "./effects.js";
import { upkeepJob, type UpkeepTask } from "./jobs.js";
import type { Services } from "./services.js";

/** These verbs start no run and read no setting. Their only effects are the status and the pings. */
export const WITHOUT_CONFIG: Verb[] = ["stop", "pause", "ack", "status"];

export function deferNotifications(
  { dispatch: after, effects }: Decision,
  { before, decisionId, now }: EffectContext,
): JobsAndWrites {
  const news = effects.flatMap((effect) => (effect.kind === "announce" ? [{ quiet: effect.quiet }] : []));
  const jobs = after
    ? [upkeepJob(decisionId, { task: "tell", decisionId, at: now, before, after, news })]
    : [];
  return { writes: [], jobs, resend: false };
}

export async function sendDeferredNotifications(
  { config, queues, dispatcher }: Services,
  { decisionId, at, before, after, news }: Extract<UpkeepTask, { task: "tell" }>,
): Promise<void> {
  const effects = news.map(({ quiet }): Effect => ({ kind: "announce", dispatch: after, quiet }));
  for (const job of pagingJobs({ dispatch: after, effects }, { config, before, decisionId, now: at }))
    await queues.add(job);
  // The dispatch may have changed again, so the issue gets its current status.
  await dispatcher.apply(after.id, `tell:${decisionId}`, { type: "status-doubted" });
}
