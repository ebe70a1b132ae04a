import { createHash } from "node:crypto";
import type { Config } from "../config/schema/settings.js";
import type { Decision, Effect } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { asksPerson } from "../dispatch/waits.js";
import type { OutboxJob } from "../store/dispatches/records.js";
import { DEDUPE_SECONDS } from "../store/keys.js";
import type { Ping } from "./channels/channel.js";
import type { IncidentGroup } from "./incident-store.js";
import { pingJob } from "./jobs.js";
import { alertFor, pingFor } from "./ping-text.js";
import { type ChannelRoute, routesOf, wants } from "./routes.js";

const FOLD_WINDOW_MS = 10 * 60 * 1000;
/** Loop breakers count per hour. A loop that lasts longer has run agents again, and deserves a new ping. */
const LOOP_WINDOW_MS = 60 * 60 * 1000;

interface PagingContext {
  config: Pick<Config, "notify">;
  /** The dispatch as it was before the decision. */
  before: Dispatch | null;
  decisionId: string;
  now: number;
}

type PingEffect = Extract<Effect, { kind: "announce" | "alert" }>;

/** The jobs that report a decision to the `notify` channels. */
export function pagingJobs({ dispatch, effects }: Decision, context: PagingContext): OutboxJob[] {
  const { config, before, decisionId, now } = context;
  const episodeId = before && episodeIdOf(before);
  const changed =
    episodeId !== (dispatch && episodeIdOf(dispatch)) || before?.acknowledged !== dispatch?.acknowledged;

  return routesOf(config).flatMap((route) => {
    const { key: channel } = route;
    const jobs = effects.flatMap((effect, index) =>
      effect.kind === "announce" || effect.kind === "alert"
        ? jobsFor(effect, route, `${decisionId}-${index}`, now)
        : [],
    );
    if (!episodeId || !changed) return jobs;
    const troubleId = `${episodeId}-${channel}`;
    return [...jobs, pingJob(`${decisionId}-${channel}`, { task: "review", channel, troubleId })];
  });
}

/** When the dispatch got stuck or began to wait. Null in any other state. */
export function episodeStart({ state, endedAt, waitingSince }: Dispatch): number | null {
  if (state === "waiting") return waitingSince;
  return state === "stuck" ? endedAt : null;
}

function episodeIdOf(dispatch: Dispatch): string | null {
  const since = episodeStart(dispatch);
  return since === null ? null : `${dispatch.id}-${dispatch.reason}-${since}`;
}

function jobsFor(
  effect: PingEffect,
  { key: channel, settings }: ChannelRoute,
  id: string,
  now: number,
): OutboxJob[] {
  const ping = effect.kind === "alert" ? alertFor(effect, id, now) : pingFor(effect.dispatch, id, now);
  if (!wants(settings, ping, effect.dispatch.target?.repo)) return [];
  const quiet = effect.kind === "announce" && effect.quiet === true;
  const episodeId = effect.kind === "alert" ? id : episodeIdOf(effect.dispatch);
  if (episodeId === null) return quiet ? [] : [pingJob(`${id}-${channel}`, { task: "send", channel, ping })];

  const shared = sharedCauseGroup(effect, ping, channel);
  const episode = {
    id: `${episodeId}-${channel}`,
    ping,
    since: shared ? null : episodeStart(effect.dispatch),
  };
  const folds = settings.fold && !asksPerson(effect.dispatch.reason);
  const group = shared ?? (folds ? similarPingsGroup(effect, ping, channel, quiet) : null);
  return [pingJob(`${id}-${channel}`, { task: "join", channel, trouble: episode, group, quiet })];
}

/** Episodes with a known cause form one incident, however often dispatches enter and leave the state. */
function sharedCauseGroup(
  { cause, dispatch }: PingEffect,
  { reason }: Ping,
  channel: string,
): IncidentGroup | null {
  if (reason === "loop_breaker")
    return { name: digest([channel, reason, dispatch.id]), windowMs: LOOP_WINDOW_MS };
  return cause === undefined ? null : { name: digest([channel, cause]), windowMs: DEDUPE_SECONDS * 1000 };
}

function similarPingsGroup(
  effect: PingEffect,
  { reason, cause, summary, gaps }: Ping,
  channel: string,
  quiet: boolean,
): IncidentGroup {
  // A key, a budget or a machine fails in the same way whatever the repo.
  const repo = cause === "work" || cause === "unclear" ? effect.dispatch.target?.repo : null;
  return { name: digest([channel, quiet, reason, repo, summary, gaps]), windowMs: FOLD_WINDOW_MS };
}

function digest(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}
