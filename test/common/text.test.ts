import fc from "fast-check";
import { expect, test } from "vitest";
import { shorten, shortenStart, stripAnsi } from "../../src/common/text.js";

test("marks the cut, and leaves text that fits alone", () => {
  expect([6, 4, 1, 0].map((max) => shorten("abcdef", max))).toEqual(["abcdef", "abc…", "…", ""]);
  expect([6, 4, 1, 0].map((max) => shortenStart("abcdef", max))).toEqual(["abcdef", "…def", "…", ""]);
});

test("never exceeds the limit or splits a surrogate pair", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "é", "😀") });
  fc.assert(
    fc.property(texts, fc.nat(20), (text, max) => {
      for (const result of [shorten(text, max), shortenStart(text, max)]) {
        expect(result.length).toBeLessThanOrEqual(max);
        expect(result).not.toMatch(/\p{Surrogate}/u);
      }
    }),
    { seed: 1 },
  );
});

test.each([
  "\x1b[1;31mred\x1b[0m",
  "\x1b[38:5:1mred",
  "\x1b]0;a window title\x07red",
  "\x1b]8;;https://example.com\x1b\\red\x1b]8;;\x1b\\",
  "\x1b[?25l\x1b(Bred",
])("strips %j", (text) => {
  expect(stripAnsi(text)).toBe("red");
});
