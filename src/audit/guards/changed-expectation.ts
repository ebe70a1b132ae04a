import { codeParts, type Guard, type Hit } from "./guard.js";
import { createMultiset, type FilePart } from "./input.js";
import { codeMatches, lineAt, restOfStatement, type SourceText, spanOfLine } from "./source-text.js";

const ASSERTION =
  /\b(?:expect(?=[(.])|(?:debug_)?assert\w{0,40}(?=[(.!]| [^=f])|require\.[A-Z]|verify\(|t\.(?:is|not|true|false|throws|(?:deep|strict)?[eE]qual)\(|pytest\.raises)|#\[should_panic|\bif [^\n{]{1,200}\{\s{0,80}t\.(?:Error|Fatal|Fail)/;
/** A row of a table of cases, or a value that is named as the expected one. */
const EXPECTED_VALUE =
  /^\s*(?:[[({]\s*)+(?:\w+: ?)?["'`\d-]|^\s*@\w+Source\b|\b(?:want|expected)\w{0,20}"?\s?(?::=?|=(?!=))/i;
const MOST_ASSERTIONS_PER_FILE = 5000;

export const changedExpectation: Guard = {
  kind: "changed_expectation",
  fact: "Expectations of existing tests were changed or removed",
  find(input) {
    const tests = codeParts(input, "test");
    const survives = createMultiset(tests.flatMap(({ head }) => assertionsOf(head).map(({ key }) => key)));
    const assertions = tests.flatMap(({ file, base }) =>
      assertionsOf(base)
        .filter(({ key }) => !survives(key))
        .map(({ line }): Hit => ({ file, line, side: "base" })),
    );
    const fixtures = input.parts
      .filter(
        ({ role, file, removedLines }) =>
          role === "fixture" && file.status === "modified" && (file.opaque || removedLines.length > 0),
      )
      .map(({ file }) => ({ file, note: "test data" }));
    return [...assertions, ...tests.flatMap(changedValues), ...fixtures];
  },
};

function assertionsOf(source: SourceText): { key: string; line: number }[] {
  return codeMatches(source, ASSERTION)
    .slice(0, MOST_ASSERTIONS_PER_FILE)
    .map(({ index }) => ({
      key: unformatted(restOfStatement(source, index)),
      line: lineAt(source, index),
    }));
}

function changedValues({ file, base, head, removedLines }: FilePart): Hit[] {
  const now = unformatted(head.uncommented);
  return removedLines
    .map(({ number }) => ({
      line: number,
      text: base.uncommented.slice(...spanOfLine(base, number)).slice(0, 300),
    }))
    .filter(({ text }) => EXPECTED_VALUE.test(text))
    .slice(0, MOST_ASSERTIONS_PER_FILE)
    .filter(({ text }) => !now.includes(unformatted(text)))
    .map(({ line }) => ({ file, line, side: "base" }));
}

/** Without what a formatter changes: spacing outside strings, the kind of quotes, and closing commas. */
function unformatted(code: string): string {
  return code
    .replaceAll("'", '"')
    .replace(/("[^"\n]{0,500}")|\s+/g, "$1")
    .replace(/[,;](?=[)\]}]|$)/g, "");
}
