import { posix } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { ZodType } from "zod";
import * as values from "../../src/config/schema/values.js";
import { substitute } from "../../src/config/variables.js";
import { createRedactor } from "../../src/secrets/redact.js";
import { fuzz, hostile, soup, word } from "./support.js";

const SHAPES = [
  "ghp_",
  "ghs_1_",
  "sk-ant-",
  "whsec_",
  "://",
  "a:",
  "@",
  "Authorization: ",
  "Bearer ",
  '"authorization":',
  '"',
  "{",
  "-----BEGIN PRIVATE KEY-----",
  "abcdefghij",
];

test("a secret is gone from any text, and JSON stays JSON", () => {
  const secrets = soup(SHAPES).map((text) => `s3cr3t${text}t0k3n`);
  fuzz(fc.tuple(secrets, hostile(SHAPES), soup(SHAPES)), 250, ([secret, before, after]) => {
    const redact = createRedactor([secret]);
    const text = before + secret + after;
    expect(redact(text)).not.toMatch(/s3cr3t|t0k3n/);
    expect(JSON.parse(redact(JSON.stringify({ text }))).text).not.toMatch(/s3cr3t|t0k3n/);
  });
});

const VALUES = [
  "1",
  "0",
  "999999999",
  ".",
  "..",
  "/",
  "-",
  "ms",
  "h",
  "d",
  "e",
  "http://",
  "redis://",
  "unix://",
  "a",
  "@",
  ":",
  "[",
  "%",
];

interface Reader {
  schema: ZodType;
  /** Texts that it must accept, each with the value that it must give. */
  valid: fc.Arbitrary<[string, unknown]>;
  /** True of every value that it gives, whatever the text. */
  holds: (value: never) => boolean;
}

const count = fc.integer({ min: 1, max: 500 });
const unit = fc.constantFrom<[string, number]>(["ms", 1], ["s", 1000], ["m", 60_000], ["h", 3_600_000]);
const unchanged = (text: string): [string, string] => [text, text];

const READERS: Record<string, Reader> = {
  wholeNumber: {
    schema: values.wholeNumber(1),
    valid: count.map((n) => [` ${n} `, n]),
    holds: (n: number) => Number.isSafeInteger(n) && n >= 1,
  },
  duration: {
    schema: values.duration,
    valid: fc.tuple(count, unit).map(([n, [name, ms]]) => [`${n}${name}`, n * ms]),
    holds: (ms: number) => Number.isInteger(ms) && ms > 0 && ms < 2 ** 31,
  },
  period: {
    schema: values.period,
    valid: count.map((n) => [`${n}d`, n * 86_400_000]),
    holds: Number.isFinite,
  },
  amount: { schema: values.amount, valid: count.map((n) => [`${n}.5`, n + 0.5]), holds: Number.isFinite },
  httpUrl: {
    schema: values.httpUrl,
    valid: word.map((name) => unchanged(`https://${name}.example/hook`)),
    holds: (url: string) => new URL(url).password === "",
  },
  baseUrl: {
    schema: values.baseUrl,
    valid: word.map((name) => [`http://${name}.example//`, `http://${name}.example`]),
    holds: (url: string) => !url.endsWith("/"),
  },
  redisUrl: {
    schema: values.redisUrl,
    valid: fc
      .tuple(fc.constantFrom("redis://", "rediss://", "unix:///"), word)
      .map((parts) => unchanged(parts.join(""))),
    holds: (url: string) => /^(?:rediss?|unix):\/\//.test(url),
  },
  branchName: {
    schema: values.branchName,
    valid: word.map((name) => unchanged(`release/${name}-1.2`)),
    holds: (name: string) => !/^-|\.\.|\s/.test(name),
  },
  checkoutFolder: {
    schema: values.checkoutFolder,
    valid: word.map((name) => [`./old/../${name}/`, name]),
    holds: (path: string) => `${posix.resolve("/checkout", path)}/`.startsWith("/checkout/"),
  },
};

describe.each(Object.entries(READERS))("the config's %s", (_, { schema, valid, holds }) => {
  test("reads every valid text", () => {
    fuzz(valid, 50, ([text, value]) => expect(schema.parse(text)).toBe(value));
  });

  test("refuses any other text, or gives a value that keeps its promise", () => {
    const short = fc.array(fc.constantFrom(...VALUES), { maxLength: 5 }).map((parts) => parts.join(""));
    const huge = fc.constantFrom("", "h", "d").map((suffix) => `${"9".repeat(400)}${suffix}`);
    const nearlyValid = fc.tuple(valid, short).map(([[text], suffix]) => text + suffix);
    const accepted = new Set<boolean>();
    fuzz(
      fc.oneof(
        { weight: 8, arbitrary: short },
        { weight: 4, arbitrary: hostile(VALUES) },
        { weight: 4, arbitrary: nearlyValid },
        huge,
      ),
      800,
      (text) => {
        const { success, data } = schema.safeParse(text);
        accepted.add(success);
        expect(!success || holds(data as never)).toBe(true);
      },
    );
    expect(accepted).toEqual(new Set([true, false]));
  });
});

test("a variable's value is never read for more variables", () => {
  const text = hostile(["${A}", "${B}", "${", "$${", "$", "}", "A"]);
  fuzz(fc.tuple(text, text), 100, ([value, other]) => {
    const { data } = substitute({ key: "${A}", other }, new Map([["A", value.slice(0, 200)]]));
    expect(data).toMatchObject({ key: value.slice(0, 200) });
  });
});
