import fc from "fast-check";
import { expect, test } from "vitest";
import { untickedItems } from "../../src/audit/task-items.js";
import { instructionIn } from "../../src/trackers/addressing.js";
import { fuzz, hostile, soup, word } from "./support.js";

const MARKDOWN = [
  "> ",
  "- ",
  "1. ",
  "`",
  "```",
  "*",
  "_",
  "[",
  "](",
  ")",
  "<!--",
  "-->",
  "|",
  "    ",
  "\n\n",
  "so",
];
const ADDRESSES = ["@bot", "@bot[bot]", "@", "/countersign", "stop", "retry"];

test("a comment is for the bot only if it names the bot or the command", () => {
  fuzz(hostile([...MARKDOWN, ...ADDRESSES]), 150, (body) => {
    const isNamed = /@bot|\/countersign/i.test(body);
    expect(isNamed || instructionIn(body, ["bot"], false) === null).toBe(true);
    expect(instructionIn(body, ["bot"], true)).toHaveProperty("verb");
    expect([null, instructionIn(body, ["bot"], true)]).toContainEqual(instructionIn(body, ["bot"], false));
  });
});

test("nothing in a quotation is said to the bot", () => {
  fuzz(soup([...MARKDOWN, ...ADDRESSES]), 150, (body) => {
    expect(instructionIn(`> ${body.replaceAll(/\r\n|\r|\n/g, "\n> ")}`, ["bot"], false)).toBeNull();
  });
});

test("a task list's open items are found, whatever follows it", () => {
  const items = fc.array(fc.record({ text: word, ticked: fc.boolean() }), { maxLength: 5 });
  fuzz(fc.tuple(items, hostile([...MARKDOWN, "- [ ] ", "- [x] "])), 120, ([list, rest]) => {
    const lines = list.map(({ text, ticked }) => `- [${ticked ? "x" : " "}] ${text}\n`);
    const open = list.filter(({ ticked }) => !ticked).map(({ text }) => text);
    expect(untickedItems(`${lines.join("")}\n# More\n\n${rest}`).slice(0, open.length)).toEqual(open);
  });
});
