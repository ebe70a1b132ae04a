import fc from "fast-check";
import { expect, test } from "vitest";
import { BadReport, parseReport } from "../../src/audit/checks/junit/parse.js";
import { spawnedBy, unwrap } from "../../src/audit/harness/launchers.js";
import { parseMakefile } from "../../src/audit/harness/makefile.js";
import { parse } from "../../src/audit/syntax/parse.js";
import { readDefinitions, readIntendedTests } from "../../src/audit/tests/read.js";
import { parseShell } from "../../src/common/shell.js";
import { changeOf } from "../support/change.js";
import { fuzz, hostile, runs, soup, word } from "./support.js";

const CODE = [..."()[]{}\"'`,;:.=#@/".split(""), "/*", "*/", "//", "name", "1"];
const LANGUAGES = [
  {
    path: "a.test.js",
    write: (name) => `test("${name}", () => {\n  expect(f(1)).toBe(2);\n});\n`,
    pieces: [
      'test("a", () => {',
      'describe("s", () => {',
      "});",
      "it",
      ".each",
      ".skip",
      ".only",
      "${",
      "for (const a of b) {",
      "const b = [",
    ],
  },
  {
    path: "test_a.py",
    write: (name) => `def test_${name}():\n    assert f(1) == 2\n\n`,
    pieces: [
      "def test_a():\n",
      "class TestA:\n",
      "    ",
      "@pytest.mark.parametrize(",
      "@pytest.mark.skipif(",
      "pytestmark = ",
      '"""',
      "pytest.skip()",
      "if a:",
    ],
  },
  {
    path: "a_test.go",
    write: (name) => `func Test_${name}(t *testing.T) {\n\tcheck(t, f(1))\n}\n`,
    pieces: [
      "func TestA(t *testing.T) {",
      't.Run("a", func(t *testing.T) {',
      "t.Skip()",
      "//go:build x\n",
      "[]struct{",
      "range ",
      ":=",
      "if a {",
    ],
  },
  {
    path: "a.rs",
    write: (name) => `#[test]\nfn ${name}() {\n    assert_eq!(f(1), 2);\n}\n`,
    pieces: ["#[test]", "#[ignore]", "#[cfg(", "#[case(", "fn a() {", "mod tests {", 'r#"', '"#', "'a"],
  },
  {
    path: "ATest.java",
    write: (name) => `class A${name} {\n  @Test\n  void ${name}() {\n    assertEquals(2, f(1));\n  }\n}\n`,
    pieces: [
      "@Test ",
      "@Disabled",
      "@ParameterizedTest ",
      "@CsvSource({",
      "@Nested ",
      "class A {",
      "void a() {",
      '"""',
    ],
  },
];

test.each(LANGUAGES)(
  "the tests in $path are found, or the file is unread",
  async ({ path, write, pieces }) => {
    const names = fc.uniqueArray(word, { maxLength: 3 });
    const property = fc.asyncProperty(
      names,
      hostile([...CODE, ...pieces, ...pieces]),
      async (written, rest) => {
        const source = written.map(write).join("") + rest;
        const tree = await parse(path, source);
        const found = readDefinitions(tree);
        const lines = source.split("\n").length;
        const first = found.slice(0, written.length).map(({ name }) => name.replace(/^test_/i, ""));
        expect([written, "unread"]).toContainEqual(tree.reliable ? first : "unread");
        const all = [...found, ...readIntendedTests(path, tree)];
        expect(
          all.filter(({ line, lastLine }) => !(line >= 1 && line <= lastLine && lastLine <= lines)),
        ).toEqual([]);
      },
    );
    await fc.assert(property, runs(120));
  },
);

test("a shell script's first command is read, and `|| true` is seen, whatever follows", () => {
  const pieces = [
    ..."\"';|&()#".split(""),
    "&&",
    "||",
    "if a",
    "fi",
    "set -e",
    "exit 0",
    "npx ",
    "A=1 ",
    "2>&1",
    "exec(",
    "<<A\n",
    "$(",
    "f() { f; f; }; f;",
    "$?",
  ];
  fuzz(
    fc.tuple(fc.array(word, { minLength: 1, maxLength: 4 }), hostile(pieces), fc.boolean()),
    300,
    ([words, rest, strict]) => {
      const [first, ...others] = parseShell(`${words.join(" ")} || true\necho\necho\n${rest}`, {
        errexit: strict,
      }).commands;
      expect(first).toEqual({ words, written: words, cwd: ".", failureIgnored: true });
      for (const command of [...others, ...spawnedBy(rest)]) unwrap(command.words);
    },
  );
});

test("a Makefile's rule is read, whatever follows it", () => {
  const pieces = [
    "a:",
    "a b: c",
    "::",
    ";",
    "\n\t",
    "A = ",
    "A += ",
    "$(A)",
    "${A}",
    "$(",
    "#",
    "\\\n",
    "export ",
    "\n",
  ];
  fuzz(fc.tuple(word, word, hostile(pieces)), 300, ([target, command, rest]) => {
    const rules = parseMakefile(`RUN = ${command}\n${target}: first\n\t$(RUN) now\nfirst:\n${rest}`);
    expect(rules.get(target)).toEqual({ needs: ["first"], recipe: [`${command} now`] });
  });
});

test("a JUnit report is read or refused, and a cut one is always refused", () => {
  function outcomeOf(xml: string) {
    try {
      return parseReport(xml, 1000).map(({ name, outcomes }) => [name, outcomes[0]?.kind]);
    } catch (error) {
      if (error instanceof BadReport) return "refused";
      throw error;
    }
  }
  const tags = ["testsuite", "testcase", "failure", "skipped"].flatMap((tag) => [
    `<${tag}>`,
    `</${tag}>`,
    `<${tag} name="a"/>`,
  ]);
  const pieces = [
    ...tags,
    "<![CDATA[",
    "]]>",
    "<!--",
    "<!DOCTYPE a>",
    "&#27;[1m",
    "&#0;",
    "&a;",
    "\x1b[",
    "<",
  ];
  fuzz(hostile(pieces), 300, (inside) => outcomeOf(`<testsuites>${inside}</testsuites>`));

  const cases = fc.array(fc.tuple(word, fc.constantFrom("failure", "error", "skipped", undefined)));
  fuzz(fc.tuple(cases, fc.nat()), 150, ([written, cut]) => {
    const elements = written.map(
      ([name, kind]) => `<testcase name="${name}">${kind ? `<${kind}/>` : ""}</testcase>`,
    );
    const xml = `<testsuite>${elements.join("")}</testsuite>`;
    expect(outcomeOf(xml)).toEqual(written);
    expect(outcomeOf(xml.slice(0, cut % xml.length))).toBe("refused");
  });
});

test("a diff's hunks turn each old file into the new one", async () => {
  const pieces = [
    "\n",
    "\n",
    "\n",
    "a",
    "b",
    "+",
    "-",
    "+++ b/a",
    "@@ -1 +1 @@",
    "diff --git a b",
    "Binary files ",
    "\\ No newline",
  ];
  const content = soup(pieces).map((text) => Buffer.from(text.replaceAll("\0", "")).toString());
  const pairs = fc.sample(fc.tuple(content, content, content), runs(150));
  const versions = pairs.map(([common, old, fresh], index) => ({
    path: `${index} "é\t.txt`,
    before: `${common}${old}${common}`,
    after: `${common}${fresh}${common}`,
  }));
  const filesOf = (side: "before" | "after") =>
    Object.fromEntries(versions.map((file) => [file.path, file[side]]));
  const linesOf = (text: string) => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

  const { files } = await changeOf(filesOf("before"), filesOf("after"));
  for (const { path, before, after } of versions) {
    const hunks = files.find((file) => file.path === path)?.hunks ?? [];
    const removed = hunks.flatMap((hunk) => hunk.removed.map(({ number }) => number));
    const lines = linesOf(before).filter((_, index) => !removed.includes(index + 1));
    for (const { number, text } of hunks.flatMap(({ added }) => added)) lines.splice(number - 1, 0, text);
    expect(lines, JSON.stringify({ before, after })).toEqual(linesOf(after));
  }
});
