import { expect, test } from "vitest";
import { untickedItems } from "../../src/markdown/read.js";

test.each([
  ["any list marker", "- [ ] a\n\n* [ ] b\n\n1. [ ] c", ["a", "b", "c"]],
  ["unticked items alone", "- [x] a\n- [X] b\n- c\n- [ ] d", ["d"]],
  ["nested items, in order", "- [ ] a\n  - [ ] b\n- [x] c\n  - [ ] d", ["a", "b", "d"]],
  [
    "code spans, and the text of other markup",
    "- [ ] **Call** `total()` [once](https://example.com)",
    ["Call `total()` once"],
  ],
  ["a wrapped item with CRLF as one line", "- [ ] a\r\n  b\r\n- [ ] c", ["a b", "c"]],
  ["a hard break as a space", "- [ ] a  \n  b\\\n  c", ["a b c"]],
  [
    "inline HTML as it is written",
    "- [ ] Return List<String> in a <div>",
    ["Return List<String> in a <div>"],
  ],
  ["an item without its hidden comment", "- [ ] a<!-- pass this -->b", ["ab"]],
  ["an item twice if it is written twice", "- [ ] a\n- [ ] a", ["a", "a"]],
])("reads %s", async (_name, description, items) => {
  expect(await untickedItems(description)).toEqual({ value: items, exact: true });
});

test.each([
  "",
  "An array is [ ] here.",
  "- [ ] ",
  "```\n- [ ] a\n```",
  "    - [ ] a",
  "<!--\n- [ ] a\n-->",
  "> - [ ] a",
])("finds no item in %j", async (description) => {
  expect(await untickedItems(description)).toEqual({ value: [], exact: true });
});

test("still finds the items beside Markdown that is too intricate to parse, and says that it guessed", async () => {
  const description = `- [ ] a\r\n- [x] b\r\n\r\n${"> ".repeat(20_000)}c\r\n\r\n2) [ ] d`;
  expect(await untickedItems(description)).toEqual({ value: ["a", "d"], exact: false });
});

test("a parse that would take minutes is stopped, and the event loop turns meanwhile", async () => {
  let turned = false;
  setImmediate(() => (turned = true));
  const items = await untickedItems(`- [ ] a\n\nwww.a.b${".".repeat(200_000)}c`);
  expect({ ...items, turned }).toEqual({ value: ["a"], exact: false, turned: true });
});
