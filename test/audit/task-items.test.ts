import { expect, test } from "vitest";
import { untickedItems } from "../../src/audit/task-items.js";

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
])("reads %s", (_name, description, items) => {
  expect(untickedItems(description)).toEqual(items);
});

test.each([
  "",
  "An array is [ ] here.",
  "- [ ] ",
  "```\n- [ ] a\n```",
  "    - [ ] a",
  "<!--\n- [ ] a\n-->",
  "> - [ ] a",
])("finds no item in %j", (description) => {
  expect(untickedItems(description)).toEqual([]);
});

test("still finds the items beside Markdown that is too intricate to parse", () => {
  expect(untickedItems(`- [ ] a\r\n- [x] b\r\n\r\n${"> ".repeat(20_000)}c\r\n\r\n2) [ ] d`)).toEqual([
    "a",
    "d",
  ]);
});
