import { posix } from "node:path";
import { z } from "zod";

// Every scalar arrives as text, whether it was typed or came from a variable. A `title` names the type that the text
// must spell, for editors and the reference.

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** Node's timers overflow a little above this. */
const MAX_TIMER_HOURS = 24 * 24;

/** Uses `message` for a wrong value, and leaves a missing value to the general error message. */
export function ifPresent(message: string): { error: (issue: { input?: unknown }) => string | undefined } {
  return { error: ({ input }) => (input === undefined ? undefined : message) };
}

export const text = z
  .string()
  .trim()
  .min(1, { error: "This is empty. Give it, or the variable that it reads, a value.", abort: true });

export const credential = text.refine(
  (value) => !/^\$[A-Z_][A-Z0-9_]*$/.test(value),
  "This looks like a variable without its braces. Write ${NAME}.",
);

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number, string> {
  const range = max === Number.MAX_SAFE_INTEGER ? `, ${min} or more` : ` from ${min} to ${max}`;
  const message = `Write a whole number${range}.`;
  return z
    .string(ifPresent(message))
    .trim()
    .transform((digits) => (/^\d+$/.test(digits) ? Number(digits) : -1))
    .refine((value) => value >= min && value <= max, message)
    .meta({ title: "integer" });
}

const DURATION_ADVICE = "Write a duration as a number and one unit: 500ms, 90s, 10m or 2h.";

/** A duration with no upper limit, for values that are never passed to a timer. */
export const period = z
  .string(DURATION_ADVICE)
  .meta({ title: "duration" })
  .transform((written, context) => {
    const [, amount, unit = ""] = /^(\d{1,15}(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(written.trim()) ?? [];
    const unitMs = UNIT_MS[unit];
    if (unitMs) return Math.round(Number(amount) * unitMs);
    context.addIssue(DURATION_ADVICE);
    return z.NEVER;
  });

export const delay = period.pipe(
  z.number().max(MAX_TIMER_HOURS * 3_600_000, `Write a duration of at most ${MAX_TIMER_HOURS}h.`),
);

export const duration = delay.pipe(z.number().positive("Write a duration above zero."));

const UNIT_BYTES: Record<string, number> = { m: 1e6, g: 1e9, t: 1e12, mi: 2 ** 20, gi: 2 ** 30, ti: 2 ** 40 };
const SIZE_ADVICE = "Write a size above zero, in MB, GB or TB: 512MB or 8GB.";

export const size = z
  .string(SIZE_ADVICE)
  .meta({ title: "size" })
  .transform((written, context) => {
    const [, amount, unit = ""] =
      /^(\d{1,6}(?:\.\d+)?) ?([mgt]i?)b?$/.exec(written.trim().toLowerCase()) ?? [];
    const bytes = Math.round(Number(amount) * (UNIT_BYTES[unit] ?? 0));
    if (bytes > 0) return bytes;
    context.addIssue(SIZE_ADVICE);
    return z.NEVER;
  });

export const httpUrl = text
  .refine((url) => /^https?:\/\/\S+$/i.test(url) && URL.canParse(url), {
    error: "Write a full URL that starts with https:// or http://.",
    abort: true,
  })
  .refine((url) => {
    const { username, password } = new URL(url);
    return !username && !password;
  }, "Remove the user name and password from this URL.")
  .meta({ title: "URL" });

/** Trailing slashes are removed, so that paths can be appended. */
export const baseUrl = httpUrl.transform((url) => url.replace(/\/+$/, ""));

export const redisUrl = text.refine(
  (url) => url.startsWith("unix:///") || (/^rediss?:\/\/./.test(url) && URL.canParse(url)),
  "Write redis://[:PASSWORD@]HOST:PORT, rediss://… or unix:///PATH, with the password percent-encoded.",
);

export const branchName = text.refine(
  (name) => !/^[-/.]|[\s\p{Cc}~^:?*[\\]|\.\.|@\{|\/[/.]|(?:[/.]|\.lock)$/u.test(name),
  "Git does not allow this as a branch name. Write one such as main.",
);

export const checkoutFolder = text
  .transform((path) => posix.normalize(path).replace(/(?<=.)\/$/, ""))
  .refine(
    (path) => !posix.isAbsolute(path) && path.split("/")[0] !== "..",
    "Write a relative path that stays inside the checkout.",
  );

/** A name must not look like a number: JavaScript would move it to the front of its map. */
export const identifier = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, "Start the name with a letter, and use up to 64 letters, digits, - and _.");

export const environment = z
  .record(
    z.string().regex(/^[A-Za-z_]\w*$/, "Name a variable with letters, digits and _, and no digit first."),
    z.string('Give this variable a text value. For an empty one, write "".'),
  )
  .default(() => ({}));

export const argv = z.tuple(
  [text],
  z.string(),
  ifPresent("Write the program and its arguments as a list, such as [./agent.sh, --fast]."),
);

/** A single item may go without the brackets. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item));
}

export const texts = listOf(text).default(() => []);

export const someTexts = listOf(text).refine(
  (items) => items.length > 0,
  "This list is empty. Add an item, or remove the key.",
);

export const flag = z
  .stringbool({ truthy: ["true"], falsy: ["false"], error: "Write true or false." })
  .meta({ title: "boolean" });

export const amount = text
  .regex(/^\d{1,15}(?:\.\d+)?$/, "Write a plain number such as 2.5, with no sign, currency or separators.")
  .transform(Number)
  .meta({ title: "number" });
