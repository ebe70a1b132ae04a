import { PermanentError } from "../../common/errors.js";
import { nextOccurrence, type ScheduleConfig } from "../../config/schema/schedules.js";
import { dispatchIdOf } from "../../dispatch/model/dispatch.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { recordIgnored } from "../../store/ignored.js";
import { loadSchedule, saveSchedule, type ScheduleRecord } from "../../store/schedules.js";
import { dispatchFiled } from "../intake/filed.js";
import type { Services } from "../services.js";

/** The longest time until a changed config is noticed, or a failed filing is retried. */
const LONGEST_PAUSE_MS = 60_000;

/** A schedule's config and stored record at `now`. */
export interface ScheduleState {
  name: string;
  schedule: ScheduleConfig;
  record: ScheduleRecord;
  now: number;
}

/** Runs the schedules that are due, and returns the milliseconds until the next one. */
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
  // Disabled schedules count too, since another process may enable them meanwhile.
  const times = schedules.flatMap(([, schedule]) => nextOccurrence(schedule, began) ?? []);
  return Math.max(0, Math.min(began + LONGEST_PAUSE_MS, ...times) - Date.now());
}

export async function loadState(
  { redis }: Services,
  name: string,
  schedule: ScheduleConfig,
  now: number,
): Promise<ScheduleState> {
  const stored = await loadSchedule(redis, name);
  const basis = JSON.stringify([schedule.cron, schedule.at, schedule.timezone, schedule.enabled]);
  const record = stored.basis === basis ? stored : { ...stored, basis, through: now };
  return { name, schedule, record, now };
}

async function runIfDue(services: Services, state: ScheduleState, signal: AbortSignal): Promise<void> {
  const { name, schedule, record, now } = state;
  // Store a new schedule's starting time, or a restart would move it.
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

/** Files the pending issue and dispatches it. Both are safe to repeat, so any node can finish what another began. */
export async function filePending(
  services: Services,
  state: ScheduleState,
  signal: AbortSignal,
): Promise<void> {
  const { name, schedule, record, now } = state;
  if (record.pending === null) return;
  const { tracker, repo, title, description, labels } = schedule;
  try {
    const draft = { key: `schedule:${name}:${record.pending}`, repo, title, description, labels };
    const issue = await services.platforms.tracker(tracker).createIssue(draft, signal);
    const by = { id: `schedule:${name}`, name: `the schedule ${name}`, mention: "" };
    await dispatchFiled(services, issue, by);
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

export async function overlapOf(
  { redis }: Services,
  { record: { last } }: ScheduleState,
): Promise<string | null> {
  if (!last) return null;
  const { dispatch } = await loadDispatch(redis, dispatchIdOf(last.issue));
  if (!dispatch || hasEnded(dispatch.state)) return null;
  return `Its last issue, ${last.issue.identifier}, is still ${dispatch.state}.`;
}

export async function saveState(
  { redis }: Services,
  state: ScheduleState,
  change: Partial<ScheduleRecord>,
): Promise<void> {
  const record = { ...state.record, ...change };
  await saveSchedule(redis, state.name, record);
  state.record = record;
}

export function isEnabled({ record, schedule }: ScheduleState): boolean {
  return record.enabled ?? schedule.enabled;
}

export function lockOf(name: string): string {
  return `schedule:${name}`;
}
