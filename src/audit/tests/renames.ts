import type { Change, Line, Side } from "../change/change.js";
import { languageOf, roleOf } from "../change/roles.js";
import { groupBy } from "../collections.js";
import type { ChangedTests } from "./test-files.js";

/** Whether the change itself replaces one name with the other, outside the tests that use them. */
export type Renamed = (before: string, after: string) => boolean;

const WORD = /[\p{L}\p{N}_$]+/gu;
const DECLARED = /(?<=\b(?:function|def|fn|func|class|const|let|var|as|void) )[\w$]+/g;

export function renamesIn(change: Change, tests: ChangedTests): Renamed {
  const growth = new Map<string, number>();
  const count = (words: string[] | null, by: number): void => {
    for (const word of words ?? []) growth.set(word, (growth.get(word) ?? 0) + by);
  };
  const outside = {
    base: linesOutsideTests(change, tests, "base"),
    head: linesOutsideTests(change, tests, "head"),
  };
  for (const { path, status } of change.files) {
    if (languageOf(path) === null) continue;
    // Importing another function into a test file renames nothing.
    const names = roleOf(path) === "test" ? DECLARED : WORD;
    for (const { text } of outside.base.get(path) ?? []) count(text.match(names), -1);
    for (const { text } of outside.head.get(path) ?? []) count(text.match(names), 1);
    if (status !== "modified" && names === WORD) count(path.match(WORD), status === "added" ? 1 : -1);
  }
  return (before, after) => (growth.get(before) ?? 0) < 0 && (growth.get(after) ?? 0) > 0;
}

/** For each changed file, the lines that only this side has and that are part of no test. */
export function linesOutsideTests(change: Change, tests: ChangedTests, side: Side): Map<string, Line[]> {
  const byPath = groupBy(tests[side], ({ path }) => path);
  return new Map(
    change.files.map(({ path, hunks }) => {
      const inside = new Set<number>();
      for (const { line, lastLine } of byPath.get(path) ?? []) {
        for (let number = line; number <= lastLine; number += 1) inside.add(number);
      }
      const lines = hunks.flatMap((hunk) => (side === "base" ? hunk.removed : hunk.added));
      return [path, lines.filter(({ number }) => !inside.has(number))];
    }),
  );
}
