import { randomUUID } from "node:crypto";
import { messageOf } from "../common/errors.js";
import { nextOccurrence, type ScheduleConfig } from "../config/schema/schedules.js";
import { dispatchIdOf } from "../dispatch/model/dispatch.js";
import type { Services } from "../engine/services.js";
import {
  filePending,
  isEnabled,
  loadState,
  lockOf,
  overlapOf,
  saveState,
  type ScheduleState,
} from "../engine/sweeps/schedules.js";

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
