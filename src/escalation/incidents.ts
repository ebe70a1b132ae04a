import type { Redis } from "ioredis";
import type { ChannelConfig } from "../config/schema/notify.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { loadDispatch } from "../store/dispatches/queries.js";
import type { Queues } from "../store/queues/queues.js";
import type { Ping } from "./channels/channel.js";
import {
  claimMessage,
  closeIncident,
  countRecent,
  type Episode,
  episodesOf,
  type Incident,
  incidentOf,
  joinIncident,
  markIncident,
  someEpisode,
} from "./incident-store.js";
import { pingJob, type PingTask } from "./jobs.js";
import { episodeStart } from "./paging.js";
import { followUpTo } from "./ping-text.js";
import type { ChannelRoute } from "./routes.js";

/** How long after its last reminder an incident can still be resolved. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;
/** A dispatch leaves its wait to retry a rejected key or a broken base. It must stay out this long to count. */
const SETTLE_MS = 5 * 60 * 1000;
/** The third episode with one reason on one issue within ten minutes counts as a loop. */
const RECURRING = { times: 3, withinMs: 10 * 60 * 1000 };

// Every episode has its own jobs. To keep the total work linear in an incident's size, each job reads a constant
// amount, except the one that has claimed a message.

/** What one escalation job needs. Any job may run again, on any node, at any time. */
export interface EscalationDeps {
  redis: Redis;
  queues: Queues;
  route: ChannelRoute;
  jobId: string;
  postpone(delayMs: number): Promise<never>;
  /** Sends, mentioning the owners of `about`. False if the channel failed for good. Throws to retry later. */
  deliver(ping: Ping, about: Ping[]): Promise<boolean>;
}

type PingTaskOf<Name> = Extract<PingTask, { task: Name }>;

/** Adds an episode to an incident, and schedules its first ping or reminder. */
export async function startEscalation(
  deps: EscalationDeps,
  { channel, trouble: episode, group, quiet }: PingTaskOf<"join">,
): Promise<void> {
  const { redis, queues, route } = deps;
  const { after } = route.settings;
  const { remind, reminders } = followUpsOf(route.settings);
  await joinIncident(redis, episode, group, after + remind * reminders + KEEP_MS);
  const began = (await incidentOf(redis, episode.id))?.began ?? episode.ping.at;
  // A quiet wait sends no first ping, only reminders if it lasts.
  if (!quiet || (after === 0 && reminders > 0)) {
    const recurring =
      episode.since !== null &&
      (await countRecent(redis, episode, channel, RECURRING.withinMs)) >= RECURRING.times;
    const task = { task: "ring", channel, troubleId: episode.id, step: quiet ? 1 : 0, recurring } as const;
    const dueAt = Math.max(began + (quiet ? remind : after), recurring ? episode.ping.at + SETTLE_MS : 0);
    await queues.add(pingJob(`${episode.id}-${task.step}`, task, Math.max(dueAt - Date.now(), 0)));
  }
  // The episode may have ended, or been acknowledged, before its incident existed.
  const { active, acknowledged } = await statusOf(redis, episode);
  if (!active || acknowledged) await queueStatusCheck(deps, episode.id);
}

export async function sendPingOrReminder(deps: EscalationDeps, task: PingTaskOf<"ring">): Promise<void> {
  const { redis, queues, route, jobId } = deps;
  const { channel, troubleId: episodeId, step } = task;
  const incident = await incidentOf(redis, episodeId);
  if (!incident) return;
  const { remind, reminders } = followUpsOf(route.settings);
  // An immediate first ping is sent even if the episode has already ended.
  const unconditional = step === 0 && route.settings.after === 0 && !task.recurring;
  if (!unconditional) {
    const ongoing = await isOngoing(redis, incident);
    if (!ongoing && !incident.closed && mayRecur(incident)) return deps.postpone(SETTLE_MS);
    if (!ongoing || incident.acknowledged || step > reminders)
      return endEscalation(deps, incident, episodeId);
  }
  if (!(await claimMessage(redis, incident, String(step), jobId))) return;

  const { about, acknowledged } = await readIncident(redis, incident);
  // The job that marks the incident as acknowledged may still be in the queue.
  if (acknowledged && !unconditional) return endEscalation(deps, incident, episodeId);
  const lead = combinePings(incident, about, String(step));
  if (step > 0 || !incident.pinged) {
    await markIncident(redis, incident, "tried");
    const ping: Ping = step > 0 ? { ...lead, kind: "reminder", at: Date.now() } : lead;
    if (!(await deps.deliver(ping, about)))
      return endEscalation(deps, { ...incident, tried: true }, episodeId);
    await markIncident(redis, incident, "pinged");
  }
  if (step < reminders) {
    const next = { task: "ring", channel, troubleId: episodeId, step: step + 1 } as const;
    await queues.add(pingJob(`${episodeId}-${next.step}`, next, remind));
  }
  // Report anything that changed while the ping was being sent.
  await queueStatusCheck(deps, episodeId);
}

/** Tells a pinged channel, once each, that the incident was acknowledged and that it was resolved. */
export async function sendStatusUpdate(deps: EscalationDeps, task: PingTaskOf<"review">): Promise<void> {
  const { redis, queues, route, jobId } = deps;
  const { troubleId: episodeId, settled } = task;
  const incident = await incidentOf(redis, episodeId);
  // Alerts never resolve.
  if (!incident?.resolvable) return;
  const over = !(await isOngoing(redis, incident));
  if (over && !incident.closed && !settled && mayRecur(incident))
    return queues.add(pingJob(jobId, { ...task, settled: true }, SETTLE_MS));
  if (over && !incident.closed && !(await closeIncident(redis, incident)))
    return queueStatusCheck(deps, episodeId);
  if (!over && !incident.acknowledged && !(await statusOf(redis, incident.own)).acknowledged) return;
  if (!over) await markIncident(redis, incident, "acknowledged");

  const kind = over ? "resolved" : "acknowledged";
  if (!incident.pinged || !followUpsOf(route.settings).updates) return;
  if (!(await claimMessage(redis, incident, kind, jobId))) return;
  const { about } = await readIncident(redis, incident);
  const lead = combinePings(
    incident,
    about.filter((ping) => ping.kind !== "alert"),
    kind,
  );
  const { dispatch } = await loadDispatch(redis, lead.dispatch);
  await deps.deliver({ ...followUpTo(lead, kind, dispatch), at: Date.now() }, []);
}

/** A PagerDuty request whose reply was lost may have opened an alert, so it counts as sent and is resolved later. */
async function endEscalation(deps: EscalationDeps, incident: Incident, episodeId: string): Promise<void> {
  if (deps.route.settings.kind !== "pagerduty" || !incident.tried) return;
  await markIncident(deps.redis, incident, "pinged");
  await queueStatusCheck(deps, episodeId);
}

function queueStatusCheck({ queues, route, jobId }: EscalationDeps, episodeId: string): Promise<void> {
  return queues.add(pingJob(jobId, { task: "review", channel: route.key, troubleId: episodeId }));
}

/** PagerDuty sends its own reminders, and must always be told of the resolution. */
function followUpsOf(settings: ChannelConfig): { remind: number; reminders: number; updates: boolean } {
  return settings.kind === "pagerduty" ? { remind: 0, reminders: 0, updates: true } : settings;
}

async function statusOf(redis: Redis, episode: Episode): Promise<{ active: boolean; acknowledged: boolean }> {
  const { dispatch } = await loadDispatch(redis, episode.ping.dispatch);
  const active = dispatch !== null && isActiveIn(episode, dispatch);
  return { active, acknowledged: active && dispatch.acknowledged };
}

function isActiveIn({ ping, since }: Episode, dispatch: Dispatch): boolean {
  if (ping.kind === "alert" || dispatch.state !== ping.state || dispatch.reason !== ping.reason) return false;
  return since === null || since === episodeStart(dispatch);
}

async function isOngoing(redis: Redis, incident: Incident): Promise<boolean> {
  if (incident.closed) return false;
  const isActive = async (episode: Episode): Promise<boolean> => (await statusOf(redis, episode)).active;
  return (await isActive(incident.own)) || someEpisode(redis, incident, isActive);
}

/** Reads the whole incident. `about` holds the pings of the active episodes, or of all if none is active. */
async function readIncident(
  redis: Redis,
  incident: Incident,
): Promise<{ about: Ping[]; acknowledged: boolean }> {
  const all = await Promise.all(
    (await episodesOf(redis, incident)).map(async (episode) => ({
      ping: episode.ping,
      ...(await statusOf(redis, episode)),
    })),
  );
  const ongoing = all.filter(({ active }) => active);
  const acknowledged = ongoing.some((episode) => episode.acknowledged);
  if (acknowledged) await markIncident(redis, incident, "acknowledged");
  return { about: (ongoing.length > 0 ? ongoing : all).map(({ ping }) => ping), acknowledged };
}

/** Whether the problem has a shared cause and so may return. All episodes of an incident agree on this. */
function mayRecur({ resolvable, own }: Incident): boolean {
  return resolvable && own.since === null;
}

/** One ping for the whole incident: the oldest, with the other issues listed in it. */
function combinePings(incident: Incident, [lead, ...rest]: Ping[], message: string): Ping {
  if (!lead) throw new Error(`Incident ${incident.id} has nothing in it.`);
  const others = new Set(rest.map(({ issue }) => issue.identifier));
  others.delete(lead.issue.identifier);
  return { ...lead, id: `${incident.id}-${message}`, incident: incident.id, others: [...others] };
}
