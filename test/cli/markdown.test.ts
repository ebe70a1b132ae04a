import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { markdownFor } from "../../src/cli/output/markdown.js";

function rendered(source: string, { isTTY = true, columns = 80, colour = false } = {}) {
  const environment = colour ? {} : { NO_COLOR: "1" };
  return markdownFor({ environment }, { isTTY, columns, write: () => true })(source);
}

const TABLE = "| Check | Tests |\n|---|--:|\n| ✅ unit | 12 |\n| **lint** | 0 |";

test.each([
  ["headings", "## Passed\n### Checks", "Passed\n══════\n\nChecks\n──────"],
  ["emphasis and escapes", "**a** _b_ `c` ~~d~~ \\*e &lt;", "a b `c` ~~d~~ *e <"],
  ["code", "```js\nif (a)\n\n  b(**c**);\n```", "    if (a)\n\n      b(**c**);"],
  ["lists", "3. one\n   - [x] inner\n     more\n4. two", "3. one\n   • [x] inner\n     more\n4. two"],
  ["quotes", "> a\n>\n> > b", "│ a\n│\n│ │ b"],
  ["tables", TABLE, "Check    Tests\n───────  ─────\n✅ unit     12\nlint         0"],
  ["links", "[docs](https://a.example) <https://b.example>", "docs (https://a.example) https://b.example"],
  ["references", "[docs][1]\n\n[1]: https://a.example", "docs [1]\n\n[1]: https://a.example"],
  [
    "folds",
    "<details><summary>Output</summary>\n\ninside\n\n</details>\n\nafter",
    "▾ Output\n\n  inside\n\nafter",
  ],
  ["other HTML, which stays visible", "a <b>b</b> <!-- c -->", "a <b>b</b> <!-- c -->"],
  ["JSON, which stays as it is", String.raw`{"text":"a \"b\" *c*"}`, String.raw`{"text":"a \"b\" *c*"}`],
])("a terminal without colour shows %s", (_, source, shown) => {
  expect(rendered(source)).toBe(shown);
});

test("a table that is too wide becomes a block for each row", () => {
  expect(rendered(TABLE, { columns: 13 })).toBe("Check: ✅ unit\nTests: 12\n\nCheck: lint\nTests: 0");
});

test("colour marks emphasis and diffs, and does not move a table's columns", () => {
  expect(rendered("**a**", { colour: true })).toBe("\u001b[1ma\u001b[22m");
  expect(rendered("```diff\n+a\n-b\n```", { colour: true })).toBe(
    "    \u001b[32m+a\u001b[39m\n    \u001b[31m-b\u001b[39m",
  );
  expect(stripVTControlCharacters(rendered(TABLE, { colour: true }))).toBe(rendered(TABLE));
});

test("a pipe gets the source, and so does a terminal if the text is nested too deeply to parse", () => {
  expect(rendered(TABLE, { isTTY: false, colour: true })).toBe(TABLE);
  const deep = `${"> ".repeat(40)}**a**`;
  expect(rendered(deep)).toBe(deep);
});

test.each([true, false])(
  "no control character gets through, raw or as a reference (terminal: %s)",
  (isTTY) => {
    const bad = "a\u001b]0;title\u0007\u009b\r\u202e&#27;&#x9b;&#13;&#x202e;&#x2028;z";
    const places = [
      "X",
      "# X",
      "`X`",
      "```\nX\n```",
      "[X](X)",
      "![X](X)",
      "![X][X]\n\n[X]: X",
      "[^X]\n\n[^X]: X",
      "| X |\n|-|\n| X |",
      "<details><summary>X</summary>",
    ];
    for (const place of places) {
      const shown = rendered(place.replaceAll("X", bad), { isTTY });
      expect(shown, place).toContain("z");
      expect(shown.replaceAll("\n", ""), place).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
    }
  },
);
