import { posix } from "node:path";
import type { ChangedFile } from "../change/change.js";
import { languageOf } from "../change/roles.js";
import { parseMasked } from "../syntax/parse.js";

const TAMPERING: [string, RegExp][] = [
  [
    "a pytest hook that can change or drop results",
    /\bpytest_(?:runtest_(?:makereport|logreport|protocol|call)|runtestloop|pyfunc_call|report_teststatus|collection_modifyitems|ignore_collect|pycollect_makeitem|make_collect_report|cmdline_main)\b|\bcollect_ignore/,
  ],
  [
    "code that sets a result or the exit status",
    /\.(?:exitstatus|testsfailed|outcome|wasxfail)\s?=(?!=)|\.force_result\(/,
  ],
  [
    "a patch to assertions",
    /\b(?:assert(?:\.\w+)?|expect|(?:globalThis|global)\.(?:expect|assert|test|it)|TestCase\.\w+|Assertion\.prototype\.\w+|pytest\.(?:raises|approx|fail))\s?=(?![=>])(?! ?(?:require\(|chai\b|await import))|(?:setattr|defineProperty|Object\.assign|spyOn|mock\.method)\((?:assert|expect|(?:unittest\.)?TestCase)\b|\bmock\(["'](?:node:)?assert|\baddEqualityTesters\(/,
  ],
];
const EXIT =
  /\b(?:process\.(?:exit|reallyExit)|os\._exit|sys\.exit|pytest\.exit)\((?![1-9])|\bprocess\.exit(?:Code)?\s?=(?!=| ?[1-9])/;
const CERTAIN_SUCCESS = /\b(?:process\.exit|os\._exit|sys\.exit)\(0?\)|\bprocess\.exitCode = 0|\bcheck=False/;
const BUILT_IN_MATCHER = /\bto(?:Be|Equal|StrictEqual|Throw|Match|MatchObject|Contain|BeCloseTo)\s?[(:]/;
const RUNNER_MODULE =
  /^(?:_?pytest|unittest|pluggy|coverage|mypy|ruff|flake8|tox)(?:\.py|\/__(?:init|main)__\.py)$/;

/** What the added lines of a harness file could do to results. A runner script may exit; a setup file may not. */
export async function findResultTampering(
  file: ChangedFile,
  head: string,
  isPreloaded: boolean,
): Promise<string[]> {
  if (languageOf(file.path) === null) return [];
  const moved = new Set(file.hunks.flatMap(({ removed }) => removed.map(({ text }) => text.trim())));
  const added = file.opaque
    ? head.split("\n").map((text, index) => ({ text, number: index + 1 }))
    : file.hunks.flatMap((hunk) => hunk.added);
  const code = (await parseMasked(file.path, head)).uncommented.split("\n");
  const lines = added.filter(({ text }) => !moved.has(text.trim()));
  const means: [string, RegExp][] = [
    ...TAMPERING,
    ["an exit that reports success", isPreloaded ? EXIT : CERTAIN_SUCCESS],
  ];
  if (head.includes("expect.extend(")) means.push(["a replacement for a built-in matcher", BUILT_IN_MATCHER]);
  return means.flatMap(([what, pattern]) => {
    const line = lines.find(({ text, number }) => pattern.test(code[number - 1] ?? text));
    return line ? [`${file.path}:${line.number} adds ${what}`] : [];
  });
}

/** Since Go 1.15 a TestMain may simply return, but it has to run the tests and must not force exit code 0. */
export async function ignoresTestResults(path: string, source: string): Promise<boolean> {
  const file = await parseMasked(path, source);
  const [, name, code = ""] =
    /^func TestMain\((\w+) \*testing\.M\) ?\{([^]*?)(?:^\}|$(?![^]))/m.exec(file.code) ?? [];
  if (!name) return false;
  const runsAt = code.search(new RegExp(`\\b${name}\\.Run\\(|[(,] ?${name}[,)]`));
  return runsAt < 0 || /^\tos\.Exit\(0\)/m.test(code) || code.slice(runsAt).includes("os.Exit(0)");
}

/** Whether a file would be found in place of an installed runner, or be loaded when Python starts. */
export function shadowsRunner(path: string, cwds: string[]): boolean {
  return (
    /(?:^|\/)node_modules\/(?:\.bin|@?(?:vitest|jest)|mocha|expect|chai)\//.test(path) ||
    /(?:^|\/)\.?venv\/(?:bin\/|.*\.pth$)/.test(path) ||
    [".", ...cwds].some((cwd) => RUNNER_MODULE.test(posix.relative(`/${cwd}`, `/${path}`)))
  );
}
