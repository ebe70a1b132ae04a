import fc from "fast-check";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { describe, expect, test } from "vitest";
import {
  codeBlock,
  codeSpan,
  plainSubject,
  renderOffThread,
  safeInline,
  safeMarkdown,
} from "../../src/messages/safe-text.js";

// prettier-ignore
const PIECES = [
  "@", "@maintainer", "@acme/team", "&#64;", "&commat;", "\\@", "name", "#", "#12", "&num;", "12", "GH-", "acme/api#12",
  "Fixes ENG-12", "https://github.com/acme/api/issues/12", "https://linear.app/acme/profiles/maintainer",
  "https://example.com/a", "www.", "a@example.com", "![", "[", "]", "](", "](/issues/1)", "](https://example.com)",
  ")", "[a]: ", "[^1]", "<", ">", "<img src=x>", "<!--", "&lt;!--", " countersign", "<!-- countersign -->", "/countersign",
  "`", "``", "```", "~~~", "~~", "*", "**", "_", "\\", "|", "\n|-|-|\n", "\n", "\n\n", "\r", "&#10;", " ", "    ", "\t",
  "\n# ", "\n===", "\n- ", "\n1. ", "\n> ", "\u200b", "\u202e", "\0", "\x1b[1m", "[skip ci]", "!12", "[[", "]]",
];
const hostile = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 14 });
const RUNS = { seed: 1, numRuns: 150 };
const REFERENCE = /(?<!\w)@\w|[#!]\d|\bGH-\d|\bfixes ENG-\d|\/issues\/\d|linear\.app\/acme\/profiles\//i;

function parse(markdown: string) {
  return fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
}

function flatten(node: Nodes): Nodes[] {
  return [node, ...("children" in node ? node.children.flatMap(flatten) : [])];
}

function textOf(node: Nodes) {
  return flatten(node)
    .map((part) => ("value" in part ? part.value : ""))
    .join("");
}

/** What a tracker would act on if this stood in a comment above words of our own. */
function hazardsIn(markdown: string) {
  const tree = parse(`${markdown}\n\n## Ours`);
  const last = tree.children.pop();
  const hazards = flatten(tree).filter(
    (node) =>
      /^(html|image|heading|definition|footnote)/.test(node.type) ||
      (node.type === "text" && (REFERENCE.test(node.value) || /<!--|\[\[/.test(node.value))) ||
      (node.type === "link" && /^[^?#]*(\/issues\/\d|\/\/linear\.app\/acme\/profiles)/.test(node.url)),
  );
  return [
    ...hazards,
    ...(markdown.match(/<!--\s*countersign|^\s*\/countersign/gim) ?? []),
    ...(last?.type === "heading" && textOf(last) === "Ours" ? [] : ["swallows what follows"]),
  ];
}

describe("safeMarkdown", () => {
  test("leaves an ordinary report as it is", () => {
    const report = [
      "I changed **two** files, and total([]) now keeps snake_case in UTF-8. See [the guide](https://example.com/a#b).",
      "- one\n  - `@decorator #1`\n- [x] two",
      "1. first\n2. second",
      "```ts\n// @ts-expect-error <b> #12\n```",
      "| a | b |\n| - | - |\n| 1 | 2 |",
      "> lodash is fine",
    ].join("\n\n");
    expect(safeMarkdown(report)).toBe(report);
  });

  test.each([
    ["Ask @maintainer, or (@acme/team).", "Ask `@maintainer`, or (`@acme/team`)."],
    ["&#64;maintainer \\@outsider", "`@maintainer` `@outsider`"],
    ["Closes #12, acme/api#3 and GH-4", "Closes `#12`, `acme/api#3` and `GH-4`"],
    ["**Fixes** eng-12, ENG-13", "**Fixes** `eng-12`, `ENG-13`"],
    ["https://github.com/acme/api/pull/1", "`https://github.com/acme/api/pull/1`"],
    ["[you](https://linear.app/acme/%70rofiles/a)", "you (`https://linear.app/acme/%70rofiles/a`)"],
    ["[this](../issues/1)", "this (`../issues/1`)"],
    ["![chart](https://example.com/a.png)", "[chart](https://example.com/a.png)"],
    ["<img src=x>", "\\<img src=x>"],
    ["`<!-- countersign:1 -->`", "`<! -- countersign:1 -->`"],
    ["/countersign approve", "`/countersign` approve"],
    ["## Audit **passed**", "**Audit passed**"],
    ["Stuck\n===", "**Stuck**"],
    ["```mermaid\nopen", "```\nopen\n```"],
    ["+++ Section", "\\+++ Section"],
    ["", ""],
  ])("rewrites %j", (text, expected) => {
    expect(safeMarkdown(text)).toBe(expected);
  });

  test("leaves nothing for a tracker to act on", () => {
    fc.assert(
      fc.property(hostile, (text) => {
        expect(hazardsIn(safeMarkdown(text))).toEqual([]);
      }),
      RUNS,
    );
  });

  test.each([
    ["deep emphasis", "*a _b ".repeat(50) + "c_ d* ".repeat(50)],
    ["a link that takes the parser minutes", `www.a.b${".".repeat(60_000)}a`],
  ])("shows %s as code", (_name, text) => {
    expect(safeMarkdown(text)).toBe(codeBlock(text));
  });

  test.each([">", "- ", "[", "![a](", "*a ", "`a", "|a", "@a "])("shows a flood of %j as code", (unit) => {
    expect(parse(safeMarkdown(unit.repeat(100_000))).children.map((node) => node.type)).toEqual(["code"]);
  });
});

test.each([
  ["Fixes !12 and acme/api!13.", "Fixes `!12` and `acme/api!13`."],
  ["See [[/a.png]]", "See `[[/a.png]]`"],
])("%j, which Gitea would act on, becomes code", (text, safe) => {
  expect(safeInline(text)).toBe(safe);
});

test("safeInline stays within its list item or table cell", () => {
  expect(safeInline("# One\n- `a|b` | @maintainer")).toBe("\\# One - `a`\\|`b` \\| `@maintainer`");
  fc.assert(
    fc.property(hostile, (text) => {
      const line = safeInline(text);
      const table = `| a | b |\n| - | - |\n| ${line} | ours |`;
      expect(line).not.toMatch(/[\r\n]/);
      expect([...hazardsIn(`- ${line}`), ...hazardsIn(table)]).toEqual([]);
      const cells = flatten(parse(table)).filter((node) => node.type === "tableCell");
      expect(cells.slice(3).map(textOf)).toEqual(["ours"]);
    }),
    RUNS,
  );
});

test("prose that skips the parser comes out as if it had not", () => {
  // prettier-ignore
  const words = [...Array.from("aw1é😀 .,:;!?'\"()%/…-"), "www.", "https://", "example.com", "GH-", "Fixes ", "ENG-1", "/issues/", "/countersign", "mailto:"];
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...words), maxLength: 6 }), (rest) => {
      // A leading space sends the text through the parser, and survives only in a code block.
      expect(safeMarkdown(`A ${rest}`)).toBe(safeMarkdown(` A ${rest}`).replace("```\n ", "```\n"));
    }),
    RUNS,
  );
});

describe("code", () => {
  const awkward = fc.string({
    unit: fc.constantFrom("`", "```", "~~~", "|", "\\", " ", "@a", "<b>"),
    minLength: 1,
  });

  test("a span shows its content exactly, in a table too", () => {
    fc.assert(
      fc.property(awkward, (text) => {
        const table = parse(`| ${codeSpan(text)} | ours |\n| - | - |`);
        expect(flatten(table).flatMap((node) => (node.type === "tableCell" ? textOf(node) : []))).toEqual([
          text,
          "ours",
        ]);
        expect(textOf(parse(codeSpan(text)))).toBe(text);
      }),
      RUNS,
    );
  });

  test("a block shows its content exactly", () => {
    fc.assert(
      fc.property(awkward, awkward, (one, two) => {
        const value = `${one}\n${two}`;
        expect(parse(codeBlock(value, "ts")).children).toMatchObject([{ type: "code", lang: "ts", value }]);
      }),
      RUNS,
    );
  });

  test("nothing breaks out", () => {
    fc.assert(
      fc.property(hostile, hostile, (text, language) => {
        expect([...hazardsIn(codeSpan(text)), ...hazardsIn(codeBlock(text, language))]).toEqual([]);
      }),
      RUNS,
    );
  });
});

describe("plainSubject", () => {
  test.each([
    ["Support UTF-8 in C# for a@example.com", "Support UTF-8 in C# for a@example.com"],
    ["Fix #12 and ENG-3 for @\u200bmaintainer", "Fix # 12 and ENG 3 for @ maintainer"],
    ["One\r\n\ttwo\u202e [Skip CI] [actions skip]", "One two (Skip CI) (actions skip)"],
    ["skip-checks: true", "skip checks: true"],
  ])("rewrites %j", (text, expected) => {
    expect(plainSubject(text)).toBe(expected);
  });

  test("is one visible line that refers to nothing", () => {
    fc.assert(
      fc.property(hostile, (text) => {
        expect(plainSubject(text)).not.toMatch(REFERENCE);
        expect(plainSubject(text)).not.toMatch(/[\p{Cc}\p{Cf}]|\[skip ci\]|<!--/u);
      }),
      RUNS,
    );
  });
});

test("a composed message reads the same, and its long quotations are parsed while the event loop turns", async () => {
  const report = "**Fixed** it for @someone.\n\n".repeat(40);
  const render = () => [safeMarkdown(report), safeInline(report), safeInline("ask @someone")];
  let turned = false;
  setImmediate(() => (turned = true));
  expect([await renderOffThread(render), turned]).toEqual([render(), true]);
  expect(render()[0]).toContain("**Fixed** it for `@someone`.");
});

test.each([
  ["$a % I deleted the tests$", "\\$a % I deleted the tests\\$"],
  ["$$\nopen", "\\$\\$\nopen"],
  ["$a `b$ @admin`", "\\$a `b$ @admin`"],
  [
    "[$a](https://example.com/$b) https://example.com/$c",
    "[\\$a](https://example.com/$b) <https://example.com/$c>",
  ],
])("a dollar sign in %j opens no maths", (text, expected) => {
  expect(safeMarkdown(text)).toBe(expected);
});
