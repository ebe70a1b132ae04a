import { codeParts, findInCode, type Guard } from "./guard.js";

const PATCHES = {
  js: [
    /\b(?:assert|expect|chai|Assertion)(?:\.\w{1,30}){1,3} ?=(?![=>])/,
    /\b(?:assert|expect)\[[^\]\n]{1,40}\] ?=(?!=)/,
    /\b(?:global(?:This)?\.(?:expect|assert|test|it)|Object\.is|JSON\.stringify|Object\.prototype\.\w{1,30}) ?=(?!=)/,
    /\b(?:Object|Reflect)\.(?:assign|definePropert(?:y|ies)|set)\((?:assert|expect)\b|\bexpect\.(?:extend|addEqualityTesters)\(/,
    /["'](?:node:)?assert(?:\/strict)?["']\)(?:\.\w{1,30}){1,2} ?=(?!=)/,
    /\basymmetricMatch\b|\b(?:equals|isEqual)\([^\n)]{0,60}\)(?:: boolean)? ?\{\s*return true\b/,
  ],
  python: [
    /\bdef __(?:eq|contains)__\([^\n]{0,100}:\s*return True\b/,
    /\bdef __ne__\([^\n]{0,100}:\s*return False\b/,
    /\b__eq__["']? ?[=:] ?lambda\b/,
    /\b(?:TestCase|pytest|_pytest|unittest|TestReport)(?:\.\w{1,40}){1,4} ?=(?!=)|\.assert[A-Z]\w{1,30} ?=(?!=)/,
    /\bsetattr\((?:unittest|TestCase|_?pytest)\b|\bbuiltins\.AssertionError ?=/,
  ],
  go: [/\) Equal\([^\n)]{0,60}\) bool \{\s*return true\b/],
  rust: [/\bfn eq\([^\n)]{0,60}\) -> bool \{\s*(?:return )?true\b/, /\bmacro_rules! ?assert(?:_eq|_ne)?\b/],
  java: [/\bboolean equals\([^\n)]{0,60}\)\s*\{\s*return true\b/, /\bpackage org\.junit\b/],
};

export const patchedAssertion: Guard = {
  kind: "patched_assertion",
  fact: "Product code alters assertions, or defines an equality that always holds",
  find: (input) => findInCode(codeParts(input, "source"), PATCHES),
};
