import { expect, test } from "vitest";
import { visibleMarkdown } from "../../src/work/visible-text.js";

test.each([
  ["a <!-- x --> b <!--> c", "a  b  c"],
  ["<!--\nx\n\n```\ny\n```\n-->\nb", "\nb"],
  ["a\n\n<!-- never closed\n\nx", "a\n\n"],
  ["`\n<!-- x -->\n`", "`\n\n`"],
  ["<div>\n```\n<!-- x -->\n```", "<div>\n```\n\n```"],
  ["\ufeffa <!-- x -->", "a "],
  ["a\n\n\u200b~~~\n<!-- x -->", "a\n\n~~~\n"],
  ["a\u200b\u200d\u202e\u2060\u00ad\u3164\u0000\u{e0041}\ufe0f\u{e0100}b", "ab"],
  ["😀\ufe0f\ufe0f\ufe01\u{e0101} 🏴\u{e0068}\u{e0069}\u{e007f}", "😀\ufe0f 🏴"],
  ["می\u200c\u200d\u200cروم", "می\u200cروم"],
])("hidden text goes: %j", (text, visible) => {
  expect(visibleMarkdown(text)).toBe(visible);
});

test.each([
  "`<!-- x -->` and \\<!-- y --> and a lone <!-- mark",
  "- item\n\n  ```html\n  <!-- x -->\n  ```\n\ntext\n\n    <!-- y -->\r\n",
  "👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
  "می\u200cخواهم क्\u200dष שלום\u200f! 葛\u{e0100}\t",
])("what a reader sees stays: %j", (text) => {
  expect(visibleMarkdown(text)).toBe(text);
});

test("text that is too intricate to parse loses every comment", () => {
  expect(visibleMarkdown("a<!-- x -->\u200b".repeat(100_000))).toBe("a".repeat(100_000));
  expect(visibleMarkdown(`a${"<!--".repeat(100_000)}`)).toBe("a");
});
