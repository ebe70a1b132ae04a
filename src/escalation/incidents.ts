import type { Redis } from "ioredis";
import type { ChannelConfig } from "../config/schema/notify.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { loadDispatch } from "../store/dispatches/queries.js";
import type { Queues } from "../store/queues/queues.js";
import type { Ping } from "./channels/channel.js";
import {
  claimMessage,
  closeIncident,
  type Incident,
  incidentOf,
  joinIncident,
  markIncident,
  someTrouble,
  timesLately,
  type Trouble,
  troublesOf,
} from "./incident-store.js";
import { pingJob, type PingTask } from "./jobs.js";
import { troubledSince } from "./paging.js";
import { updateOn } from "./ping-text.js";
import type { Route } from "./routes.js";

/** How long after its last reminder an incident can still be resolved. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;
/** A dispatch leaves its wait to retry a rejected key or a broken base. It must stay out this long to count. */
const SETTLE_MS = 5 * 60 * 1000;
/** The third episode with one reason on one issue within ten minutes counts as a loop. */
const RECURRING = { times: 3, withinMs: 10 * 60 * 1000 };

// Every episode has its own jobs. To keep the total work linear in an incident's size, each job reads a constant
// amount, except the one that has claimed a message.

/** What one escalation job needs. Any job may run again, on any node, at any time. */
export interface Ladder {
  redis: Redis;
  queues: Queues;
  route: Route;
  jobId: string;
  postpone(delayMs: number): Promise<never>;
  /** Sends, mentioning the owners of `about`. False if the channel failed for good. Throws to retry later. */
  deliver(ping: Ping, about: Ping[]): Promise<boolean>;
}

type Task<Name> = Extract<PingTask, { task: Name }>;

export async function join(ladder: Ladder, { channel, trouble, group, quiet }: Task<"join">): Promise<void> {
  const { redis, queues, route } = ladder;
  const { after } = route.settings;
  const { remind, reminders } = followingOf(route.settings);
  await joinIncident(redis, trouble, group, after + remind * reminders + KEEP_MS);
  const began = (await incidentOf(redis, trouble.id))?.began ?? trouble.ping.at;
  // A quiet wait sends no first ping, only reminders if it lasts.
  if (!quiet || (after === 0 && reminders > 0)) {
    const recurring =
      trouble.since !== null &&
      (await timesLately(redis, trouble, channel, RECURRING.withinMs)) >= RECURRING.times;
    const task = { task: "ring", channel, troubleId: trouble.id, step: quiet ? 1 : 0, recurring } as const;
    const dueAt = Math.max(began + (quiet ? remind : after), recurring ? trouble.ping.at + SETTLE_MS : 0);
    await queues.add(pingJob(`${trouble.id}-${task.step}`, task, Math.max(dueAt - Date.now(), 0)));
  }
  // The episode may have ended, or been acknowledged, before its incident existed.
  const { lasts, acknowledged } = await standingOf(redis, trouble);
  if (!lasts || acknowledged) await reviewSoon(ladder, trouble.id);
}

export async function ring(ladder: Ladder, task: Task<"ring">): Promise<void> {
  const { redis, queues, route, jobId } = ladder;
  const { channel, troubleId, step } = task;
  const incident = await incidentOf(redis, troubleId);
  if (!incident) return;
  const { remind, reminders } = followingOf(route.settings);
  // An immediate first ping is sent even if the episode has already ended.
  const certain = step === 0 && route.settings.after === 0 && !task.recurring;
  if (!certain) {
    const lasting = await goesOn(redis, incident);
    if (!lasting && !incident.closed && mayRelapse(incident)) return ladder.postpone(SETTLE_MS);
    if (!lasting || incident.acknowledged || step > reminders) return passOver(ladder, incident, troubleId);
  }
  if (!(await claimMessage(redis, incident, String(step), jobId))) return;

  const { about, acknowledged } = await surveyOf(redis, incident);
  // The job that marks the incident as acknowledged may still be in the queue.
  if (acknowledged && !certain) return passOver(ladder, incident, troubleId);
  const lead = standIn(incident, about, String(step));
  if (step > 0 || !incident.pinged) {
    await markIncident(redis, incident, "tried");
    const ping: Ping = step > 0 ? { ...lead, kind: "reminder", at: Date.now() } : lead;
    if (!(await ladder.deliver(ping, about)))
      return passOver(ladder, { ...incident, tried: true }, troubleId);
    await markIncident(redis, incident, "pinged");
  }
  if (step < reminders) {
    const next = { task: "ring", channel, troubleId, step: step + 1 } as const;
    await queues.add(pingJob(`${troubleId}-${next.step}`, next, remind));
  }
  // Report anything that changed while the ping was being sent.
  await reviewSoon(ladder, troubleId);
}

/** Tells a pinged channel, once each, that the incident was acknowledged and that it was resolved. */
export async function review(ladder: Ladder, task: Task<"review">): Promise<void> {
  const { redis, queues, route, jobId } = ladder;
  const { troubleId, settled } = task;
  const incident = await incidentOf(redis, troubleId);
  // Alerts never resolve.
  if (!incident?.spells) return;
  const over = !(await goesOn(redis, incident));
  if (over && !incident.closed && !settled && mayRelapse(incident))
    return queues.add(pingJob(jobId, { ...task, settled: true }, SETTLE_MS));
  if (over && !incident.closed && !(await closeIncident(redis, incident)))
    return reviewSoon(ladder, troubleId);
  if (!over && !incident.acknowledged && !(await standingOf(redis, incident.own)).acknowledged) return;
  if (!over) await markIncident(redis, incident, "acknowledged");

  const kind = over ? "resolved" : "acknowledged";
  if (!incident.pinged || !followingOf(route.settings).updates) return;
  if (!(await claimMessage(redis, incident, kind, jobId))) return;
  const { about } = await surveyOf(redis, incident);
  const lead = standIn(
    incident,
    about.filter((ping) => ping.kind !== "alert"),
    kind,
  );
  const { dispatch } = await loadDispatch(redis, lead.dispatch);
  await ladder.deliver({ ...updateOn(lead, kind, dispatch), at: Date.now() }, []);
}

/**
 * Ends the escalation. A PagerDuty request whose reply was lost may still have opened an alert, so it counts as
 * delivered: resolving an alert that is not open is harmless.
 */
async function passOver(ladder: Ladder, incident: Incident, troubleId: string): Promise<void> {
  if (ladder.route.settings.kind !== "pagerduty" || !incident.tried) return;
  await markIncident(ladder.redis, incident, "pinged");
  await reviewSoon(ladder, troubleId);
}

function reviewSoon({ queues, route, jobId }: Ladder, troubleId: string): Promise<void> {
  return queues.add(pingJob(jobId, { task: "review", channel: route.key, troubleId }));
}

/** PagerDuty sends its own reminders, and must always be told of the resolution. */
function followingOf(settings: ChannelConfig): { remind: number; reminders: number; updates: boolean } {
  return settings.kind === "pagerduty" ? { remind: 0, reminders: 0, updates: true } : settings;
}

async function standingOf(
  redis: Redis,
  trouble: Trouble,
): Promise<{ lasts: boolean; acknowledged: boolean }> {
  const { dispatch } = await loadDispatch(redis, trouble.ping.dispatch);
  const lasts = dispatch !== null && isStillIn(trouble, dispatch);
  return { lasts, acknowledged: lasts && dispatch.acknowledged };
}

function isStillIn({ ping, since }: Trouble, dispatch: Dispatch): boolean {
  if (ping.kind === "alert" || dispatch.state !== ping.state || dispatch.reason !== ping.reason) return false;
  return since === null || since === troubledSince(dispatch);
}

async function goesOn(redis: Redis, incident: Incident): Promise<boolean> {
  if (incident.closed) return false;
  const lasts = async (trouble: Trouble): Promise<boolean> => (await standingOf(redis, trouble)).lasts;
  return (await lasts(incident.own)) || someTrouble(redis, incident, lasts);
}

/** Reads the whole incident. `about` holds the pings of the active episodes, or of all if none is active. */
async function surveyOf(redis: Redis, incident: Incident): Promise<{ about: Ping[]; acknowledged: boolean }> {
  const all = await Promise.all(
    (await troublesOf(redis, incident)).map(async (trouble) => ({
      ping: trouble.ping,
      ...(await standingOf(redis, trouble)),
    })),
  );
  const lasting = all.filter(({ lasts }) => lasts);
  const acknowledged = lasting.some((trouble) => trouble.acknowledged);
  if (acknowledged) await markIncident(redis, incident, "acknowledged");
  return { about: (lasting.length > 0 ? lasting : all).map(({ ping }) => ping), acknowledged };
}

/** Whether the problem has a shared cause and so may return. All episodes of an incident agree on this. */
function mayRelapse({ spells, own }: Incident): boolean {
  return spells && own.since === null;
}

/** One ping for the whole incident: the oldest, with the other issues listed in it. */
function standIn(incident: Incident, [lead, ...rest]: Ping[], message: string): Ping {
  if (!lead) throw new Error(`Incident ${incident.id} has nothing in it.`);
  const others = new Set(rest.map(({ issue }) => issue.identifier));
  others.delete(lead.issue.identifier);
  return { ...lead, id: `${incident.id}-${message}`, incident: incident.id, others: [...others] };
}
