import { Cron } from "croner";
import { z } from "zod";
import { issueSchema } from "../../dispatch/model/issue.js";
import { repoNamed } from "../repo-names.js";
import { type Problem, suggest } from "../validation/problems.js";
import type { Settings } from "./settings.js";
import { flag, identifier, text, texts } from "./values.js";

/** The shorter of the trackers' limits. */
const LONGEST_TITLE = 255;

const dateSchema = z.iso.datetime({ local: true, offset: true });

const scheduleSchema = z.strictObject({
  cron: text
    .refine(
      (cron) => !cron.includes(":") && passes(() => nextOccurrence({ cron, timezone: "UTC" }, 0) !== null),
      'Write minute, hour, day, month and weekday, for a time that exists: "0 9 * * mon".',
    )
    .optional(),
  at: text
    .transform((at) => at.replace(" ", "T").replace(/(T\d\d:\d\d)(?!:)/, "$1:00"))
    .refine(
      (at) => dateSchema.safeParse(at).success,
      "Write a date that exists, and a time: 2030-01-31 09:00.",
    )
    .optional(),
  timezone: text
    .refine(
      (timeZone) => passes(() => Boolean(new Intl.DateTimeFormat("en", { timeZone }))),
      "This is no time zone. Write one like Europe/Berlin or UTC.",
    )
    .default("UTC"),
  tracker: issueSchema.shape.tracker,
  repo: text,
  title: text.max(
    LONGEST_TITLE,
    `Shorten it to ${LONGEST_TITLE} characters, and put the rest in \`description\`.`,
  ),
  description: z.string().default(""),
  labels: texts,
  enabled: flag.default(true),
});
export type ScheduleConfig = z.infer<typeof scheduleSchema>;

export const schedulesSchema = z.record(identifier, scheduleSchema).prefault({});

/** The first time after `after` at which it is due, in epoch milliseconds. */
export function nextOccurrence(
  { cron, at, timezone }: { cron?: string; at?: string; timezone: string },
  after: number,
): number | null {
  const times = new Cron(cron ?? at ?? "", { timezone, mode: "5-or-6-parts" });
  const next = (times.getOnce() ?? times.nextRun(new Date(after)))?.getTime();
  return next !== undefined && next > after ? next : null;
}

/** Each with its repo as `repos` spells it. */
export function resolveSchedules({ schedules, repos }: Settings): Settings["schedules"] {
  return Object.fromEntries(
    Object.entries(schedules).map(([name, schedule]) => [
      name,
      { ...schedule, repo: repoNamed(repos, schedule.repo) ?? schedule.repo },
    ]),
  );
}

export function scheduleProblems(settings: Settings): Problem[] {
  return Object.entries(settings.schedules).flatMap(([name, { cron, at, tracker, repo }]) => {
    const problems: Problem[] = [];
    const refuse = (message: string, ...key: string[]): void =>
      void problems.push({ path: ["schedules", name, ...key], message });
    if (!cron && !at) refuse("It has no time. Add `cron` or `at`.");
    if (cron && at) refuse("Both `cron` and `at` are set. Remove one.", "at");
    if ((tracker === "github" || tracker === "linear") && !settings[tracker])
      refuse(`There is no \`${tracker}\` section. Add one, or choose another tracker.`, "tracker");

    const route = settings.repos[repoNamed(settings.repos, repo) ?? ""]?.linear;
    if (!route) refuse(`This is not under \`repos\`. ${suggest(repo, Object.keys(settings.repos))}`, "repo");
    else if (tracker === "linear" && Object.values(route).flat().length === 0)
      refuse(
        "No Linear issue can reach this repo. Give it a route, such as `linear: { teams: [ENG] }`.",
        "repo",
      );
    return problems;
  });
}

/** Both libraries refuse a value by throwing, in words that quote it. */
function passes(check: () => boolean): boolean {
  try {
    return check();
  } catch {
    return false;
  }
}
