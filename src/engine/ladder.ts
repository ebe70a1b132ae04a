import type { Redis } from "ioredis";
import type { ChannelConfig } from "../config/notify-config.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import { updateOn } from "../messages/ping.js";
import type { Ping } from "../notify/channel.js";
import type { Route } from "../notify/routes.js";
import { loadDispatch } from "../store/dispatches.js";
import {
  claimMessage,
  closeIncident,
  type Incident,
  incidentOf,
  joinIncident,
  markIncident,
  type Trouble,
} from "../store/incidents.js";
import { pingJob, type PingTask } from "./jobs.js";
import { troubledSince } from "./paging.js";
import type { Queues } from "./queues.js";

/** How long after its last reminder an incident can still be resolved. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;
/** Dispatches try a refused key or a broken base again now and then. That alone is not the end of it. */
const SETTLE_MS = 5 * 60 * 1000;

/** What one job has to work with. Each step may run again, on any node, at any time. */
export interface Ladder {
  redis: Redis;
  queues: Queues;
  route: Route;
  jobId: string;
  postpone(delayMs: number): Promise<never>;
  /** Mentions the people for `about`. False if the channel was given up on. While there is hope, it throws. */
  deliver(ping: Ping, about: Ping[]): Promise<boolean>;
}

type Task<Name> = Extract<PingTask, { task: Name }>;

export async function join(ladder: Ladder, { channel, trouble, group, quiet }: Task<"join">): Promise<void> {
  const { redis, queues, route } = ladder;
  const { after } = route.settings;
  const { remind, reminders } = followingOf(route.settings);
  await joinIncident(redis, trouble, group, after + remind * reminders + KEEP_MS);
  const began = (await incidentOf(redis, trouble.id))?.troubles[0]?.ping.at ?? trouble.ping.at;
  // A wait that is worth no ping climbs no ladder. It is only brought to mind if it goes on for long.
  if (!quiet || (after === 0 && reminders > 0)) {
    const task = { task: "ring", channel, troubleId: trouble.id, step: quiet ? 1 : 0 } as const;
    const delayMs = Math.max(began + (quiet ? remind : after) - Date.now(), 0);
    await queues.add(pingJob(`${trouble.id}-${task.step}`, task, delayMs));
  }
  // The dispatch may have moved on before there was an incident to tell.
  const { dispatch } = await loadDispatch(redis, trouble.ping.dispatch);
  if (!lasts(trouble, dispatch) || dispatch?.acknowledged) await reviewSoon(ladder, trouble.id);
}

export async function ring(ladder: Ladder, { channel, troubleId, step }: Task<"ring">): Promise<void> {
  const { redis, queues, route, jobId } = ladder;
  const incident = await incidentOf(redis, troubleId);
  if (!incident) return;
  const { remind, reminders } = followingOf(route.settings);
  const first = step === 0 && route.settings.after === 0;
  // Asking early spares each of a crowd's jobs a look at all the others.
  if (first && !(await claimMessage(redis, incident, String(step), jobId))) return;
  const { lasting, acknowledged } = await standingOf(redis, incident);
  if (!first && lasting.length === 0 && !incident.closed && mayRelapse(incident))
    return ladder.postpone(SETTLE_MS);
  const due = lasting.length > 0 && !acknowledged && !incident.closed;
  if (step > reminders || (!due && !first)) return passOver(ladder, incident, troubleId);
  if (!first && !(await claimMessage(redis, incident, String(step), jobId))) return;

  const about = (lasting.length > 0 ? lasting : incident.troubles).map(({ ping }) => ping);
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
  // Whatever happened while the ping was on its way is told after it.
  await reviewSoon(ladder, troubleId);
}

/** Tells a channel that was pinged, once each, that someone has taken the incident on and that it is over. */
export async function review(ladder: Ladder, task: Task<"review">): Promise<void> {
  const { redis, queues, route, jobId } = ladder;
  const { troubleId, settled } = task;
  const incident = await incidentOf(redis, troubleId);
  // Nothing says when an alert is over.
  const spells = incident?.troubles.filter(({ ping }) => ping.kind !== "alert") ?? [];
  if (!incident || spells.length === 0) return;
  const { lasting, acknowledged } = await standingOf(redis, incident);
  const over = incident.closed || lasting.length === 0;
  if (over && !incident.closed && !settled && mayRelapse(incident))
    return queues.add(pingJob(jobId, { ...task, settled: true }, SETTLE_MS));
  if (over && !incident.closed && !(await closeIncident(redis, incident)))
    return reviewSoon(ladder, troubleId);
  if (!over && !acknowledged) return;
  if (!over) await markIncident(redis, incident, "acknowledged");

  const kind = over ? "resolved" : "acknowledged";
  if (!incident.pinged || !followingOf(route.settings).updates) return;
  if (!(await claimMessage(redis, incident, kind, jobId))) return;
  const lead = standIn(
    incident,
    (over ? spells : lasting).map(({ ping }) => ping),
    kind,
  );
  const { dispatch } = await loadDispatch(redis, lead.dispatch);
  await ladder.deliver({ ...updateOn(lead, kind, dispatch), at: Date.now() }, []);
}

/** A page whose reply was lost may have opened an alert, and resolving one that is not open does no harm. */
async function passOver(ladder: Ladder, incident: Incident, troubleId: string): Promise<void> {
  if (ladder.route.settings.kind !== "pagerduty" || !incident.tried) return;
  await markIncident(ladder.redis, incident, "pinged");
  await reviewSoon(ladder, troubleId);
}

function reviewSoon({ queues, route, jobId }: Ladder, troubleId: string): Promise<void> {
  return queues.add(pingJob(jobId, { task: "review", channel: route.key, troubleId }));
}

/** PagerDuty does its own reminding, and must always hear the end. */
function followingOf(settings: ChannelConfig): { remind: number; reminders: number; updates: boolean } {
  return settings.kind === "pagerduty" ? { remind: 0, reminders: 0, updates: true } : settings;
}

async function standingOf(
  redis: Redis,
  incident: Incident,
): Promise<{ lasting: Trouble[]; acknowledged: boolean }> {
  const loaded = await Promise.all(
    incident.troubles.map(async (trouble) => ({
      trouble,
      ...(await loadDispatch(redis, trouble.ping.dispatch)),
    })),
  );
  const lasting = loaded.filter(({ trouble, dispatch }) => lasts(trouble, dispatch));
  return {
    lasting: lasting.map(({ trouble }) => trouble),
    acknowledged: incident.acknowledged || lasting.some(({ dispatch }) => dispatch?.acknowledged),
  };
}

function mayRelapse({ troubles }: Incident): boolean {
  return troubles.some(({ ping, since }) => ping.kind !== "alert" && since === null);
}

function lasts({ ping, since }: Trouble, dispatch: Dispatch | null): boolean {
  if (ping.kind === "alert" || dispatch?.state !== ping.state || dispatch.reason !== ping.reason)
    return false;
  return since === null || since === troubledSince(dispatch);
}

/** The oldest ping speaks for them all. */
function standIn(incident: Incident, [lead, ...rest]: Ping[], message: string): Ping {
  if (!lead) throw new Error(`Incident ${incident.id} has nothing in it.`);
  const others = new Set(rest.map(({ issue }) => issue.identifier));
  others.delete(lead.issue.identifier);
  return { ...lead, id: `${incident.id}-${message}`, incident: incident.id, others: [...others] };
}
