import { posix } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as values from "../../src/config/schema/values.js";
import { substitute } from "../../src/config/variables.js";
import { createRedactor } from "../../src/secrets/redact.js";
import { fuzz, hostile, soup } from "./support.js";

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

test("a config value is refused, or is what its reader promises", () => {
  const short = fc.array(fc.constantFrom(...VALUES), { maxLength: 5 }).map((parts) => parts.join(""));
  const huge = fc.constantFrom("", "h", "d").map((unit) => `${"9".repeat(400)}${unit}`);
  fuzz(
    fc.oneof({ weight: 8, arbitrary: short }, { weight: 4, arbitrary: hostile(VALUES) }, huge),
    600,
    (text) => {
      const read = <Value>(schema: { safeParse(text: string): { data?: Value } }, otherwise: Value) =>
        schema.safeParse(text).data ?? otherwise;
      expect(read(values.wholeNumber(1), 1)).toSatisfy((value) => Number.isSafeInteger(value) && value >= 1);
      expect(read(values.duration, 1)).toSatisfy((ms) => Number.isInteger(ms) && ms > 0 && ms < 2 ** 31);
      expect(read(values.period, 0)).toSatisfy(Number.isFinite);
      expect(read(values.amount, 0)).toSatisfy(Number.isFinite);
      expect(new URL(read(values.httpUrl, "http://a")).password).toBe("");
      expect(read(values.baseUrl, "")).not.toMatch(/\/$/);
      expect(read(values.redisUrl, "redis://a")).toMatch(/^(?:rediss?|unix):\/\//);
      expect(read(values.branchName, "main")).not.toMatch(/^-|\.\.|\s/);
      expect(`${posix.resolve("/checkout", read(values.checkoutFolder, "."))}/`).toMatch(/^\/checkout\//);
    },
  );
});

test("a variable's value is never read for more variables", () => {
  const text = hostile(["${A}", "${B}", "${", "$${", "$", "}", "A"]);
  fuzz(fc.tuple(text, text), 100, ([value, other]) => {
    const { data } = substitute({ key: "${A}", other }, new Map([["A", value.slice(0, 200)]]));
    expect(data).toMatchObject({ key: value.slice(0, 200) });
  });
});
