import { codeParts, type Guard, noted, sightCode, type Sighting, sightSpan } from "./guard.js";
import type { Part } from "./scene.js";
import { codeMatches, type Language, statementEnd } from "./source-text.js";

/** Each match ends on the line that opens the test's body. */
const TEST_START: Record<Language, RegExp> = {
  js: /(?<![\w.])(?:it|test)(?=\(\s*["'`])/,
  python: /\bdef test/,
  go: /\bfunc Test(?!Main\b)/,
  rust: /#\[(?:\w{1,20}::)?test\](?<!should_panic[^\n]{0,80}\s{1,20}#\[test\])\s*(?:async )?fn/,
  java: /@Test\s+(?:public )?void/,
};

/** Generous, because a helper with such a name most likely asserts. */
const CHECKS =
  /assert|expect|should|verif|check|ensure|must|require|raise|throw|reject|panic|fail|snapshot|unwrap|\?;|\bt\.\w|\(t[,)]|\b(?:ok|\w{0,12}equals?|match)\(/i;

const TAUTOLOGIES = {
  any: [
    /\bassert(?:\.ok|True|!)?\((?:true|True|1)\)/,
    /\b(?:assert_eq!|assertEquals?|assert\.\w{0,12}[eE]qual)\(([\w.]{1,40}), \1\)/,
  ],
  js: [/\bexpect\(([\w.]{1,40})\)\.to(?:Be|Equal|StrictEqual)\(\1\)/, /\bexpect\(true\)\.toBeTruthy/],
  python: [/\bassert (?:(?:[^\n]{1,200} or )?True|1|([\w.]{1,40}) == \1) *$(?<!is True *)/],
};

const SWALLOWED = {
  any: [
    /\b(?:assert|expect)[^{}]{0,400}(?:\{[^{}]{0,200}\}[^{}]{0,100})?\}\s*catch ?(?:\([^\n)]{0,60}\))? ?\{(?![^}]{0,400}(?:throw|assert|expect|fail|done|reject))/,
  ],
  python: [
    /\bassert[^\n]{0,200}\n\s*except(?: (?:AssertionError|(?:Base)?Exception)(?: as \w{1,20})?)?:\s*(?:pass|return|continue|print|\.\.\.)/,
    /\bsuppress\((?:AssertionError|Exception)\)/,
  ],
  rust: [/\blet _ = (?:std::)?(?:panic::)?catch_unwind/],
};

const MOST_TESTS_PER_FILE = 2000;
const LONGEST_TEST = 8000;

export const testThatCannotFail: Guard = {
  kind: "test_cannot_fail",
  fact: "Tests may pass whatever the code does",
  find(scene) {
    const parts = codeParts(scene, "test");
    return [
      ...noted("no assertion", parts.flatMap(withoutAssertion)),
      ...noted("always true", sightCode(parts, TAUTOLOGIES)),
      ...noted("swallows its failure", sightCode(parts, SWALLOWED)),
    ];
  },
};

function withoutAssertion(part: Part): Sighting[] {
  const { head, language } = part;
  if (!language) return [];
  return codeMatches(head, TEST_START[language])
    .slice(0, MOST_TESTS_PER_FILE)
    .flatMap(({ 0: opening, index }) => {
      const start = index + opening.length;
      const end =
        language === "python" ? indentedEnd(head.code, start) : statementEnd(head, start, LONGEST_TEST);
      const body = head.code.slice(start, end).replace(/^ ?\w+/, "");
      return CHECKS.test(body) ? [] : sightSpan(part, [index, end]);
    });
}

/** A Python test ends before the next line that is at the margin or defines another test. */
function indentedEnd(code: string, start: number): number {
  const rest = code.slice(start, start + LONGEST_TEST);
  const length = rest.search(/\n(?:[\w@]| {1,8}(?:async )?def test)/);
  return start + (length === -1 ? rest.length : length);
}
