import { after, type DecisionContext, type DispatchChange, type Effect } from "../../decision.js";
import { type Dispatch, needsAgents, type Run } from "../../model/dispatch.js";
import type { Outage } from "../../model/events.js";
import { showStatus, startRun, unchanged } from "../transitions.js";

// An outage is waited out however long it lasts. No agent runs meanwhile, so only the rate of tries needs a bound.

const HOUR_MS = 60 * 60 * 1000;
const SHORTEST_DELAY_MS = 100;
/** These two are multiples of `limits.retryDelay`. */
const LONGEST_DELAY = 30;
const PING_AFTER = 12;
const TRIES_BEFORE_PING = 5;
/** No tracker's rate limit lasts more than an hour. */
const RATE_LIMIT_TIMEOUT_MS = 2 * HOUR_MS;

export function onDeferred(
  before: Dispatch,
  run: Run,
  outage: Outage,
  context: DecisionContext,
): DispatchChange {
  const { dispatch, effects } = noteOutage(before, run, outage, context);
  const factor = Math.min(2 ** ((dispatch.run?.outage?.tries ?? 1) - 1), LONGEST_DELAY);
  const delayMs = outage.retryAfterMs ?? Math.max(context.retryDelayMs * factor, SHORTEST_DELAY_MS);
  return after(effects, startRun(dispatch, run.stage, context, { ...dispatch.run, delayMs }));
}

/** Counts one more failed try. The status shows the outage from the second on, and a long one pings once. */
export function noteOutage(
  before: Dispatch,
  run: Run,
  outage: Outage,
  { now, retryDelayMs }: DecisionContext,
): DispatchChange {
  const isRateLimit = outage.retryAfterMs !== undefined;
  const known = run.outage && now - run.outage.lastTry < RATE_LIMIT_TIMEOUT_MS ? run.outage : undefined;
  const { since = now, pinged = false } = known ?? {};
  const tries = (known?.tries ?? 0) + 1;
  const isLong = isRateLimit
    ? now - since >= RATE_LIMIT_TIMEOUT_MS
    : tries >= TRIES_BEFORE_PING && now - since >= PING_AFTER * retryDelayMs;
  // Changing the status is itself a request, which a rate limit would only hold up.
  const detail = known?.detail ?? (tries > 1 && (isLong || !isRateLimit) ? outage.detail : null);
  const dispatch = {
    ...before,
    run: { ...run, outage: { since, lastTry: now, tries, pinged: pinged || isLong, detail } },
  };

  const effects: Effect[] = detail !== null && !known?.detail ? [{ kind: "show-status", dispatch }] : [];
  if (isLong && !pinged) {
    // The dispatches that meet one outage share a ping.
    const cause = `outage:${outage.host}:${Math.floor(since / HOUR_MS)}`;
    effects.push({ kind: "alert", dispatch, reason: "outage", detail: outage.detail, cause });
  }
  return { dispatch, effects };
}

/** Takes the outage off the status when an agent starts, since the agent may run for an hour. */
export function withOutageHidden(before: Dispatch): DispatchChange {
  const { run } = before;
  if (!run?.outage?.detail || !needsAgents(run.stage)) return unchanged(before);
  return showStatus({ ...before, run: { ...run, outage: { ...run.outage, detail: null } } });
}
