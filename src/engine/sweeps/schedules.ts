import { randomUUID } from "node:crypto";
import { messageOf, PermanentError } from "../../common/errors.js";
import { nextOccurrence, type ScheduleConfig } from "../../config/schema/schedules.js";
import { dispatchIdOf } from "../../dispatch/model/dispatch.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { recordIgnored } from "../../store/ignored.js";
import { loadSchedule, saveSchedule, type ScheduleRecord } from "../../store/schedules.js";
import { dispatchFiled } from "../intake/filed.js";
import type { Services } from "../services.js";

/** How soon a changed config is noticed, and a failed filing tried again. */
const LONGEST_PAUSE_MS = 60_000;
const COMMAND_TIMEOUT_MS = 60_000;

export const SCHEDULE_ACTIONS = ["run", "disable", "enable"] as const;
export type ScheduleAction = (typeof SCHEDULE_ACTIONS)[number];

export interface ScheduleView extends Pick<
  ScheduleConfig,
  "timezone" | "tracker" | "repo" | "title" | "enabled"
> {
  name: string;
  cron: string | null;
  at: string | null;
  next: string | null;
  last: { issue: string; dispatch: string; at: string } | null;
}

interface ScheduleRefusal {
  refused: "unknown" | "overlap" | "failed";
  detail: string;
}

/** One schedule, as it stands at `now`. */
interface ScheduleState {
  name: string;
  schedule: ScheduleConfig;
  record: ScheduleRecord;
  now: number;
}

/** Runs what is due, and returns how long nothing more will be. */
export async function runDueSchedules(services: Services, signal: AbortSignal): Promise<number> {
  const began = Date.now();
  const schedules = Object.entries(services.config.schedules);
  await Promise.all(
    schedules.map(async ([name, schedule]) => {
      try {
        await services.shared.exclusively(lockOf(name), signal, async () =>
          runIfDue(services, await loadState(services, name, schedule, Date.now()), signal),
        );
      } catch (error) {
        signal.throwIfAborted();
        services.log.warn({ err: error, schedule: name }, "schedule failed");
      }
    }),
  );
  // Disabled ones count too, since another process may enable them meanwhile.
  const times = schedules.flatMap(([, schedule]) => nextOccurrence(schedule, began) ?? []);
  return Math.max(0, Math.min(began + LONGEST_PAUSE_MS, ...times) - Date.now());
}

export function listSchedules(services: Services): Promise<ScheduleView[]> {
  return Promise.all(
    Object.entries(services.config.schedules).map(async ([name, schedule]) =>
      viewOf(await loadState(services, name, schedule, Date.now())),
    ),
  );
}

export async function commandSchedule(
  services: Services,
  name: string,
  action: ScheduleAction,
): Promise<ScheduleView | ScheduleRefusal> {
  const { schedules } = services.config;
  const schedule = Object.hasOwn(schedules, name) ? schedules[name] : undefined;
  if (!schedule)
    return {
      refused: "unknown",
      detail: "No schedule has that name. `countersign schedule list` shows them.",
    };

  const signal = AbortSignal.timeout(COMMAND_TIMEOUT_MS);
  return services.shared.exclusively(lockOf(name), signal, async () => {
    const state = await loadState(services, name, schedule, Date.now());
    if (action === "run") return (await runByHand(services, state, signal)) ?? viewOf(state);
    const enabled = action === "enable";
    await saveState(services, state, {
      enabled: enabled === schedule.enabled ? null : enabled,
      ...(enabled !== isEnabled(state) && { through: state.now }),
    });
    return viewOf(state);
  });
}

async function loadState(
  { redis }: Services,
  name: string,
  schedule: ScheduleConfig,
  now: number,
): Promise<ScheduleState> {
  const stored = await loadSchedule(redis, name);
  const basis = JSON.stringify([schedule.cron, schedule.at, schedule.timezone, schedule.enabled]);
  return {
    name,
    schedule,
    now,
    record: stored.basis === basis ? stored : { ...stored, basis, through: now },
  };
}

async function runIfDue(services: Services, state: ScheduleState, signal: AbortSignal): Promise<void> {
  const { name, schedule, record, now } = state;
  // Where a new schedule begins must outlast this process.
  if (record.through === now) await saveState(services, state, {});
  await filePending(services, state, signal);

  const due = nextOccurrence(schedule, record.through);
  if (!isEnabled(state) || due === null || due > now) return;
  const overlap = await overlapOf(services, state);
  // Moving on to `now` folds all the occurrences that were missed into one.
  await saveState(services, state, { through: now, pending: overlap ? null : new Date(due).toISOString() });
  if (!overlap) return filePending(services, state, signal);
  await recordIgnored(services.redis, {
    at: now,
    issue: state.record.last?.issue.identifier ?? null,
    reason: "schedule_overlap",
    detail: `The schedule ${name} was skipped. ${overlap}`,
  });
}

async function runByHand(
  services: Services,
  state: ScheduleState,
  signal: AbortSignal,
): Promise<ScheduleRefusal | null> {
  if (state.record.pending === null) {
    const overlap = await overlapOf(services, state);
    if (overlap) return { refused: "overlap", detail: `${overlap} Wait for it, or stop it.` };
    await saveState(services, state, { pending: randomUUID() });
  }
  try {
    await filePending(services, state, signal);
    return null;
  } catch (error) {
    const outlook = state.record.pending === null ? "" : "\nThe service will try again.";
    return { refused: "failed", detail: services.redact(messageOf(error)) + outlook };
  }
}

/** Both of its steps are safe to repeat, so any node can finish what another began. */
async function filePending(services: Services, state: ScheduleState, signal: AbortSignal): Promise<void> {
  const { name, schedule, record, now } = state;
  if (record.pending === null) return;
  const { tracker, repo, title, description, labels } = schedule;
  try {
    const draft = { key: `schedule:${name}:${record.pending}`, repo, title, description, labels };
    const issue = await services.trackers.of(tracker).createIssue(draft, signal);
    await dispatchFiled(services, issue, {
      id: `schedule:${name}`,
      name: `the schedule ${name}`,
      mention: "",
    });
    await saveState(services, state, { pending: null, last: { issue, at: now } });
  } catch (error) {
    if (error instanceof PermanentError) {
      const detail = `The schedule ${name} could not file its issue. ${services.redact(error.message)}`;
      await recordIgnored(services.redis, { at: now, issue: null, reason: "schedule_failed", detail });
      await saveState(services, state, { pending: null });
    }
    throw error;
  }
}

async function overlapOf({ redis }: Services, { record: { last } }: ScheduleState): Promise<string | null> {
  if (!last) return null;
  const { dispatch } = await loadDispatch(redis, dispatchIdOf(last.issue));
  if (!dispatch || hasEnded(dispatch.state)) return null;
  return `Its last issue, ${last.issue.identifier}, is still ${dispatch.state}.`;
}

async function saveState(
  { redis }: Services,
  state: ScheduleState,
  change: Partial<ScheduleRecord>,
): Promise<void> {
  const record = { ...state.record, ...change };
  await saveSchedule(redis, state.name, record);
  state.record = record;
}

function isEnabled({ record, schedule }: ScheduleState): boolean {
  return record.enabled ?? schedule.enabled;
}

function lockOf(name: string): string {
  return `schedule:${name}`;
}

function viewOf(state: ScheduleState): ScheduleView {
  const { name, schedule, record } = state;
  const { cron = null, at = null, timezone, tracker, repo, title } = schedule;
  const enabled = isEnabled(state);
  const next = enabled ? nextOccurrence(schedule, record.through) : null;
  const last = record.last && {
    issue: record.last.issue.identifier,
    dispatch: dispatchIdOf(record.last.issue),
    at: new Date(record.last.at).toISOString(),
  };
  return {
    name,
    cron,
    at,
    timezone,
    tracker,
    repo,
    title,
    enabled,
    next: next === null ? null : new Date(next).toISOString(),
    last,
  };
}
