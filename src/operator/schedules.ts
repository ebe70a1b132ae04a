import { randomUUID } from "node:crypto";
import { z } from "zod";
import { messageOf } from "../common/errors.js";
import { nextOccurrence } from "../config/schema/schedules.js";
import { dispatchIdOf } from "../dispatch/model/dispatch.js";
import { issueSchema } from "../dispatch/model/issue.js";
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
import { isoOrNull, timeSchema } from "./views.js";

const COMMAND_TIMEOUT_MS = 60_000;

export const SCHEDULE_ACTIONS = ["run", "disable", "enable"] as const;
export type ScheduleAction = (typeof SCHEDULE_ACTIONS)[number];

export const scheduleSchema = z
  .object({
    name: z.string(),
    cron: z.string().nullable(),
    at: z.string().nullable(),
    timezone: z.string(),
    tracker: issueSchema.shape.tracker,
    repo: z.string(),
    title: z.string(),
    enabled: z.boolean(),
    next: timeSchema.nullable(),
    last: z.object({ issue: z.string(), dispatch: z.string(), at: timeSchema }).nullable(),
  })
  .meta({ id: "Schedule" });
export type ScheduleView = z.infer<typeof scheduleSchema>;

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
  const next = isoOrNull(enabled ? nextOccurrence(schedule, record.through) : null);
  const last = record.last && {
    issue: record.last.issue.identifier,
    dispatch: dispatchIdOf(record.last.issue),
    at: new Date(record.last.at).toISOString(),
  };
  return { name, cron, at, timezone, tracker, repo, title, enabled, next, last };
}
