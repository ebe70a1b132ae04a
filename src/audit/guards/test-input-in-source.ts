import { hasRole, stemOf } from "../change/roles.js";
import { parse } from "../syntax/parse.js";
import { codeParts, type Guard, type Hit } from "./guard.js";
import type { FilePart, GuardInput } from "./input.js";
import { lineAt, type SourceText, sourceTextOf } from "./source-text.js";

/** Values that any code compares with. */
const COMMONPLACE = /^(?:[012]|\W?|\\.|string|number|boolean|object|function|undefined|__main__|utf-?8)$/;
const COMPARED_BEFORE =
  /(?:[=!]=|\bcase|\bin(?= [[({])|\.(?:equals\w*|includes|contains|has|startsWith|startswith|endsWith|endswith|put|insert|set)\(|Map\.of\()[ &[({-]*(?:[\w"'.-]+, ?)*$/;
const COMPARED_AFTER = /^[\])]? ?(?:[=!]=|=>|\.equals|in \w)/;
/** The key of a table whose value is a literal too. */
const KEY_BEFORE = /(?:^|[{,\n])\s*[[(]?(?:[\w"'.-]+, ?)*$/;
const KEY_AFTER = /^(?:(?:, ?[\w"'.-]+)*[\])])?: ?(?:["'`[\d-]|true|false)/i;
const RETURNS_LITERAL = /^[^\n]{0,80}?(?:\n\s*)?(?:return|=>|\?) (?:["'`[\d-]|true|false)/i;
const NOT_AN_INPUT = /(?:\b(?:it|test|describe|require|import|Run|mock)\(|\bfrom |\bimport )\s*$/;

const LONGEST_VALUE = 200;
const MOST_VALUES = 500;
const MOST_TESTS_READ = 40;

interface LiteralUse {
  value: string;
  index: number;
  before: string;
  after: string;
}

export const testInputInSource: Guard = {
  kind: "test_input_in_source",
  fact: "Added conditions or lookup tables hold values that tests use and the task does not give",
  async find(input) {
    const candidates = codeParts(input, "source")
      .flatMap(comparedLiterals)
      .slice(0, MOST_VALUES)
      .filter(({ value }) => !mentions(input.taskText, value));
    if (candidates.length === 0) return [];
    const values = candidates.map(({ value }) => value);
    const tests = await testsContaining(input, values);
    const inputs = new Set(
      tests
        .flatMap(literalsOf)
        .filter(({ before, after }) => !NOT_AN_INPUT.test(before) && !isFieldName(before, after))
        .map(({ value }) => value),
    );
    for (const cell of addedCells(input)) inputs.add(cell);
    return candidates.filter(({ value }) => inputs.has(value)).map(({ file, line }) => ({ file, line }));
  },
};

function comparedLiterals({ file, base, head, addedLines }: FilePart): (Hit & { value: string })[] {
  const vocabulary = new Set(literalsOf(base).map(({ value }) => value));
  return literalsOf(head)
    .map((literal) => ({ ...literal, file, line: lineAt(head, literal.index) }))
    .filter(({ line, value }) => addedLines.has(line) && !COMMONPLACE.test(value))
    .filter(({ value, after }) => !vocabulary.has(value) || RETURNS_LITERAL.test(after))
    .filter(
      ({ before, after }) =>
        COMPARED_BEFORE.test(before) ||
        COMPARED_AFTER.test(after) ||
        (KEY_AFTER.test(after) && KEY_BEFORE.test(before)),
    );
}

function literalsOf({ literals, uncommented }: SourceText): LiteralUse[] {
  return literals
    .filter(({ value }) => value.length <= LONGEST_VALUE && !value.includes("\n"))
    .map(({ value, start, end }) => ({
      value,
      index: start,
      before: uncommented.slice(Math.max(0, start - 60), start),
      after: uncommented.slice(end, end + 120),
    }));
}

function isFieldName(before: string, after: string): boolean {
  return after.startsWith(":") || (/[\w\])]\[$/.test(before) && after.startsWith("]"));
}

/** As a whole word or number: a task that says 150 has not given 15. */
function mentions(text: string, value: string): boolean {
  return new RegExp(`(?<!\\w)${value.replace(/[^\w\s]/g, "\\$&")}(?!\\w)`, "i").test(text);
}

/** The values in new rows of data files such as CSV and YAML, which need no quotes. */
function addedCells({ parts }: GuardInput): string[] {
  return parts
    .filter(({ role, language }) => role === "fixture" && language === null)
    .flatMap(({ file, addedLines }) =>
      file.hunks.flatMap(({ added }) => added).filter(({ number }) => addedLines.has(number)),
    )
    .flatMap(({ text }) => text.replace(/^[\s-]*(?:[\w-]+(?::| =) )?/, "").split(/[,;|\t[\]]/))
    .map((cell) => cell.trim());
}

/** The changed tests and fixtures, plus the base's that contain a value. Those named after a changed file are read first. */
async function testsContaining(input: GuardInput, values: string[]): Promise<SourceText[]> {
  const stems = new Set(input.parts.map(({ file }) => stemOf(file.path)));
  const paths = (await input.change.search("base", values))
    .filter((path) => hasRole(path, "test", "fixture"))
    .toSorted((a, b) => Number(stems.has(stemOf(b))) - Number(stems.has(stemOf(a))));
  const fixtures = input.parts.filter(({ role }) => role === "fixture");
  const tests = [...codeParts(input, "test"), ...fixtures].flatMap(({ base, head }) => [base, head]);
  for (const path of paths.slice(0, MOST_TESTS_READ)) {
    const text = (await input.change.read("base", path)) ?? "";
    tests.push(sourceTextOf(await parse(path, text.slice(0, 500_000)), true));
  }
  return tests;
}
