import { CommandFailed } from "../../common/errors.js";
import {
  commandSchedule,
  listSchedules,
  type ScheduleAction,
  type ScheduleView,
} from "../../operator/schedules.js";
import { table, time } from "../output/format.js";
import { type CommonOptions, print, type Terminal, withCliServices } from "../terminal.js";

export function showSchedules(terminal: Terminal, options: CommonOptions): Promise<void> {
  return withCliServices(terminal, options, async (services) => {
    print(terminal, options, { items: await listSchedules(services) }, formatSchedules);
  });
}

export function actOnSchedule(
  terminal: Terminal,
  options: CommonOptions,
  name: string,
  action: ScheduleAction,
): Promise<void> {
  return withCliServices(terminal, options, async (services) => {
    const result = await commandSchedule(services, name, action);
    if ("refused" in result) throw new CommandFailed(result.detail);
    print(terminal, options, result, ({ last }) =>
      action === "run" ? `${last?.issue} is filed and dispatched.` : `${name} is ${action}d.`,
    );
  });
}

function formatSchedules({ items }: { items: ScheduleView[] }): string {
  if (items.length === 0) return "The config has no `schedules`.";
  return table([
    ["NAME", "WHEN", "NEXT (UTC)", "LAST ISSUE", "TITLE"],
    ...items.map(({ name, cron, at, timezone, enabled, next, last, title }) => [
      name,
      `${cron ?? at} ${timezone}`,
      next ? time(next) : enabled ? "never" : "disabled",
      last?.issue ?? "",
      title,
    ]),
  ]);
}
