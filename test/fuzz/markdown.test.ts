import fc from "fast-check";
import { expect, test } from "vitest";
import { untickedItems, visibleMarkdown } from "../../src/markdown/read.js";
import { instructionIn } from "../../src/platforms/addressing.js";
import { hostile, runs, soup, word } from "./support.js";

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

/** The parse runs on a thread under its own limit, so nothing here can hang. */
function always<Input>(inputs: fc.Arbitrary<Input>, count: number, check: (input: Input) => Promise<void>) {
  return fc.assert(fc.asyncProperty(inputs, check), runs(count));
}

test("a comment is for the bot only if it names the bot or the command", async () => {
  await always(hostile([...MARKDOWN, ...ADDRESSES]), 150, async (body) => {
    const isNamed = /@bot|\/countersign/i.test(body);
    const [open, addressed] = [
      await instructionIn(body, ["bot"], false),
      await instructionIn(body, ["bot"], true),
    ];
    expect(isNamed || open === null).toBe(true);
    expect(addressed).toHaveProperty("verb");
    expect([null, addressed]).toContainEqual(open);
  });
});

test.each([
  ["a quotation", "> ", "> "],
  ["an indented block", "    ", "    "],
  ["a fence", "~~~\n", ""],
  ["a code element", "<code>\n\n", ""],
  ["a pre element", "See <pre>\n\n", ""],
])("nothing in %s is said to the bot", async (_name, opening, prefix) => {
  await always(soup([...MARKDOWN, ...ADDRESSES]), 100, async (body) => {
    const inside = body.replaceAll(/\r\n|\r|\n/g, `\n${prefix}`);
    expect(await instructionIn(opening + inside, ["bot"], false)).toBeNull();
  });
});

test("what is hidden stays out, whatever follows it", async () => {
  const hiding = fc.constantFrom(
    "[//]: # (HIDDEN)",
    "[^note]: HIDDEN",
    '[a](/b "HIDDEN")',
    "![HIDDEN](/b)",
    "<a title='HIDDEN'>a</a>",
    "<? HIDDEN ?>",
    "~~~js HIDDEN\n~~~",
  );
  const rest = soup([...MARKDOWN, "<a ", "<div>", '"', "=", ">", "![", "]: ", "-|-"]);
  await always(fc.tuple(hiding, rest), 300, async ([hidden, after]) => {
    const { value } = await visibleMarkdown(`Shown\n\n${hidden}\n\n${after}`);
    expect(value).toMatch(/^Shown\n/);
    expect(value).not.toContain("HIDDEN");
  });
});

test("a task list's open items are found, whatever follows it", async () => {
  const items = fc.array(fc.record({ text: word, ticked: fc.boolean() }), { maxLength: 5 });
  await always(fc.tuple(items, hostile([...MARKDOWN, "- [ ] ", "- [x] "])), 120, async ([list, rest]) => {
    const lines = list.map(({ text, ticked }) => `- [${ticked ? "x" : " "}] ${text}\n`);
    const open = list.filter(({ ticked }) => !ticked).map(({ text }) => text);
    const { value } = await untickedItems(`${lines.join("")}\n# More\n\n${rest}`);
    expect(value.slice(0, open.length)).toEqual(open);
  });
});
