import fc from "fast-check";
import { expect, test } from "vitest";
import { createRedactor } from "../../src/secrets/redact.js";

const SECRET = 'p@ss "word"/+\\é?>>';
const redact = createRedactor([SECRET, "short", ""]);
const filler = "A1b2".repeat(10);

test.each([
  SECRET,
  JSON.stringify(SECRET).slice(1, -1),
  encodeURIComponent(SECRET),
  new URLSearchParams({ a: SECRET }).toString().slice(2),
  Buffer.from(SECRET).toString("base64"),
  `ghp_${filler}`,
  `ghs_12345_eyJ${filler}.${filler}-_.${filler}`,
  `github_pat_${filler}_${filler}`,
  `lin_api_${filler}`,
  `lin_oauth_${filler}`,
  `sk-ant-api03-${filler}`,
  ["-----BEGIN RSA", `PRIVATE KEY-----\n${filler}\n-----END RSA`, "PRIVATE KEY-----"].join(" "),
])("removes %j", (form) => {
  expect(redact(`before ${form}. After`)).toBe("before [redacted]. After");
});

test.each(["", "a", "ab"])("finds a secret in base64 after the prefix %j", (prefix) => {
  const encoded = Buffer.from(`${prefix}${SECRET}!`).toString("base64");
  expect(redact(encoded)).toMatch(/^.{0,3}\[redacted\].{0,5}$/);
});

test.each([
  ["Authorization: Bearer abc.def", "Authorization: Bearer [redacted]"],
  ["{ authorization: 'token abc' }", "{ authorization: 'token [redacted]' }"],
  ['{"Authorization":"abc","n":1}\n', '{"Authorization":"[redacted]","n":1}\n'],
  ["redis://:p@ss@localhost:6379/0", "redis://:[redacted]@localhost:6379/0"],
  ["https://hooks.slack.com/services/T1/B2/abc", "https://hooks.slack.com/services/[redacted]"],
])("keeps the context in %j", (text, expected) => {
  expect(redact(text)).toBe(expected);
});

test("leaves ordinary text and very short values alone", () => {
  const text = "A short note. Authorization: required. http://localhost:80/@scope laughs_at_a_long_name";
  expect(redact(text)).toBe(text);
});

test("leaves no part of secrets that overlap", () => {
  expect(createRedactor(["aaaabbbb", "bbbbcccc"])("aaaabbbbcccc")).toBe("[redacted]");
});

test("a JSON log line stays JSON and loses the secret", () => {
  const unit = fc.constantFrom('"', "\\", "\n", "n", "1", ",", ":", "@", "://", "authorization: token ");
  const noise = fc.string({ unit });
  fc.assert(
    fc.property(fc.string({ unit, minLength: 8 }), noise, noise, (secret, before, after) => {
      const line = JSON.stringify({ time: 11111111, msg: before + secret + after, after });
      const result = JSON.parse(createRedactor([secret, "11111111"])(line));
      expect(result.time).toBe(11111111);
      expect(result.msg).not.toContain(secret);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  "://a:",
  "a:",
  "authorization: ",
  "ghs_1",
  "-----BEGIN ",
  '"',
  "SG.",
  "sk-",
  "AIza",
  "ops_ey",
  "A",
  "secret_access_key= ",
  ["-----BEGIN", "PRIVATE KEY-----:"].join(" "),
  "ghs_1_.",
  "AKIA",
])("gets through 1 MB of %j", (unit) => {
  const text = unit.repeat(1_000_000 / unit.length);
  expect(redact(`${text} ${SECRET}`).slice(-11)).toBe(" [redacted]");
});

test("gets through a JSON string with millions of escapes", () => {
  expect(redact(JSON.stringify({ output: "\n".repeat(5_000_000), SECRET })).slice(-13)).toBe('"[redacted]"}');
});

test("a token that was cut short at either end is removed too", () => {
  const token = "k7Qw2Zr9Lm4Xc8Vb1Nt6Hy3Jd5Fs0GpE";
  expect(createRedactor([token])(`a ${token.slice(0, 28)}… …${token.slice(5)} b`)).toBe(
    "a [redacted]… …[redacted] b",
  );
});
