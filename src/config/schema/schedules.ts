import { Cron } from "croner";
import { z } from "zod";
import { mapValues } from "../../common/map-values.js";
import type { PlatformRules } from "../platforms.js";
import { repoNamed } from "../repo-names.js";
import { type Problem, suggest } from "../validation/problems.js";
import type { Settings } from "./settings.js";
import { flag, identifier, text, texts } from "./values.js";

/** The shortest of the trackers' limits on a title. */
const MAX_TITLE_LENGTH = 255;

const dateSchema = z.iso.datetime({ local: true, offset: true });

const scheduleSchema = z.strictObject({
  cron: text
    .refine(
      (cron) =>
        !cron.includes(":") && isAccepted(() => nextOccurrence({ cron, timezone: "UTC" }, 0) !== null),
      'Write minute, hour, day, month and weekday, for a time that exists: "0 9 * * mon".',
    )
    .optional()
    .describe(
      "When to run: minute, hour, day, month and weekday, in Croner's syntax. A sixth field in front is the second.",
    ),
  at: text
    .transform((at) => at.replace(" ", "T").replace(/(T\d\d:\d\d)(?!:)/, "$1:00"))
    .refine(
      (at) => dateSchema.safeParse(at).success,
      "Write a date that exists, and a time: 2030-01-31 09:00.",
    )
    .optional()
    .describe("One date and time, such as `2030-01-31 09:00`, in place of `cron`."),
  timezone: text
    .refine(
      (timeZone) => isAccepted(() => Boolean(new Intl.DateTimeFormat("en", { timeZone }))),
      "This is no time zone. Write one like Europe/Berlin or UTC.",
    )
    .default("UTC")
    .describe("The time zone of `cron`, and of an `at` without an offset."),
  tracker: z.enum<string[]>([]),
  repo: text.describe("A name under `repos`."),
  title: text
    .max(
      MAX_TITLE_LENGTH,
      `Shorten it to ${MAX_TITLE_LENGTH} characters, and put the rest in \`description\`.`,
    )
    .describe("The issue's title."),
  description: z.string().default("").describe("The issue's description."),
  labels: texts.describe(
    "The issue's labels. Some trackers need them to exist. The dispatching label is left off.",
  ),
  enabled: flag.default(true).describe("With `false`, the schedule runs only by hand."),
});
export type ScheduleConfig = z.infer<typeof scheduleSchema>;

export function schedulesSchemaFor(
  platforms: PlatformRules[],
): z.ZodPrefault<z.ZodRecord<typeof identifier, typeof scheduleSchema>> {
  const tracker = z.enum(platforms.map(({ name }) => name)).describe("Where to file the issue.");
  return z
    .record(identifier, scheduleSchema.extend({ tracker }))
    .prefault({})
    .describe("Issues that are filed and dispatched at set times, by name.");
}

/** The first time after `after` at which the schedule is due, in epoch milliseconds. */
export function nextOccurrence(
  { cron, at, timezone }: { cron?: string; at?: string; timezone: string },
  after: number,
): number | null {
  const times = new Cron(cron ?? at ?? "", { timezone, mode: "5-or-6-parts" });
  const next = (times.getOnce() ?? times.nextRun(new Date(after)))?.getTime();
  return next !== undefined && next > after ? next : null;
}

/** Rewrites each schedule's repo name to its spelling under `repos`. */
export function resolveSchedules({ schedules, repos }: Settings): Settings["schedules"] {
  return mapValues(schedules, (one) => ({ ...one, repo: repoNamed(repos, one.repo) ?? one.repo }));
}

export function scheduleProblems(settings: Settings): Problem[] {
  return Object.entries(settings.schedules).flatMap(([name, { cron, at, repo }]) => {
    const problems: Problem[] = [];
    const refuse = (message: string, ...key: string[]): void =>
      void problems.push({ path: ["schedules", name, ...key], message });
    if (!cron && !at) refuse("It has no time. Add `cron` or `at`.");
    if (cron && at) refuse("Both `cron` and `at` are set. Remove one.", "at");
    if (!repoNamed(settings.repos, repo))
      refuse(`This is not under \`repos\`. ${suggest(repo, Object.keys(settings.repos))}`, "repo");
    return problems;
  });
}

/** Croner and Intl reject a value by throwing. Their messages are dropped because they quote the value. */
function isAccepted(check: () => boolean): boolean {
  try {
    return check();
  } catch {
    return false;
  }
}
