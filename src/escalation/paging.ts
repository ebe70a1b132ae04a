import { createHash } from "node:crypto";
import type { Config } from "../config/schema/settings.js";
import type { Decision, Effect } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { asksPerson } from "../dispatch/waits.js";
import type { OutboxJob } from "../store/dispatches/records.js";
import { DEDUPE_SECONDS } from "../store/keys.js";
import type { Ping } from "./channels/channel.js";
import type { Group } from "./incident-store.js";
import { pingJob } from "./jobs.js";
import { alertFor, pingFor } from "./ping-text.js";
import { type Route, routesOf, wants } from "./routes.js";

const FOLD_WINDOW_MS = 10 * 60 * 1000;
/** The breakers count by the hour. A loop that outlasts that has run agents again, which is news. */
const LOOP_WINDOW_MS = 60 * 60 * 1000;

interface Moment {
  config: Pick<Config, "notify">;
  /** The dispatch as it was before the decision. */
  before: Dispatch | null;
  decisionId: string;
  now: number;
}

type News = Extract<Effect, { kind: "announce" | "alert" }>;

/** The jobs that tell people elsewhere of a decision. */
export function pagingJobs({ dispatch, effects }: Decision, moment: Moment): OutboxJob[] {
  const { config, before, decisionId, now } = moment;
  const spell = before && spellOf(before);
  const changed =
    spell !== (dispatch && spellOf(dispatch)) || before?.acknowledged !== dispatch?.acknowledged;

  return routesOf(config).flatMap((route) => {
    const { key: channel } = route;
    const jobs = effects.flatMap((effect, index) =>
      effect.kind === "announce" || effect.kind === "alert"
        ? jobsFor(effect, route, `${decisionId}-${index}`, now)
        : [],
    );
    if (!spell || !changed) return jobs;
    const troubleId = `${spell}-${channel}`;
    return [...jobs, pingJob(`${decisionId}-${channel}`, { task: "review", channel, troubleId })];
  });
}

/** When the dispatch got stuck or began to wait. Null if it is in no trouble. */
export function troubledSince({ state, endedAt, waitingSince }: Dispatch): number | null {
  if (state === "waiting") return waitingSince;
  return state === "stuck" ? endedAt : null;
}

function spellOf(dispatch: Dispatch): string | null {
  const since = troubledSince(dispatch);
  return since === null ? null : `${dispatch.id}-${dispatch.reason}-${since}`;
}

function jobsFor(news: News, { key: channel, settings }: Route, id: string, now: number): OutboxJob[] {
  const ping = news.kind === "alert" ? alertFor(news, id, now) : pingFor(news.dispatch, id, now);
  if (!wants(settings, ping, news.dispatch.target?.repo)) return [];
  const quiet = news.kind === "announce" && news.quiet === true;
  const spell = news.kind === "alert" ? id : spellOf(news.dispatch);
  if (spell === null) return quiet ? [] : [pingJob(`${id}-${channel}`, { task: "send", channel, ping })];

  const shared = sharedCauseOf(news, ping, channel);
  const trouble = { id: `${spell}-${channel}`, ping, since: shared ? null : troubledSince(news.dispatch) };
  const folds = settings.fold && !asksPerson(news.dispatch.reason);
  const group = shared ?? (folds ? foldOf(news, ping, channel, quiet) : null);
  return [pingJob(`${id}-${channel}`, { task: "join", channel, trouble, group, quiet })];
}

/** Trouble with a known cause is one incident, however often its dispatches go in and out of it. */
function sharedCauseOf({ cause, dispatch }: News, { reason }: Ping, channel: string): Group | null {
  if (reason === "loop_breaker")
    return { name: digest([channel, reason, dispatch.id]), windowMs: LOOP_WINDOW_MS };
  return cause === undefined ? null : { name: digest([channel, cause]), windowMs: DEDUPE_SECONDS * 1000 };
}

function foldOf(news: News, { reason, cause, summary, gaps }: Ping, channel: string, quiet: boolean): Group {
  // A key, a budget or a machine fails in the same way whatever the repo.
  const repo = cause === "work" || cause === "unclear" ? news.dispatch.target?.repo : null;
  return { name: digest([channel, quiet, reason, repo, summary, gaps]), windowMs: FOLD_WINDOW_MS };
}

function digest(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}
