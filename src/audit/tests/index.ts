import type { Change, ChangedFile, Side } from "../change/change.js";
import { hasRole } from "../change/roles.js";
import type { TestCase } from "../checks/test-case.js";
import { groupBy } from "../collections.js";
import type { Suspicion } from "../findings/suspicion.js";
import { tokensOf } from "../syntax/tree.js";
import { lostByDiff } from "./by-diff.js";
import { lostByReports, type TestRuns } from "./by-reports.js";
import { TestComparer } from "./comparer.js";
import { linker } from "./link.js";
import { placesOf } from "./places.js";
import { type DefinedTest, identityOf, type LostTest, MOST_FILES, readTestFiles } from "./test-files.js";

export type { TestRuns };
export { findIdleTests, type TestCheck } from "./idle.js";

const MOST_NAMED = 10;
const LONGEST_NAME = 200;
const DESCRIPTIONS = {
  tests_removed: "no longer being run",
  tests_skipped: "now skipped or expected to fail",
};

/** The base's tests that are really gone or skipped, and were not just moved, renamed, split or folded. */
export async function findLostTests(change: Change, runs: TestRuns[]): Promise<Suspicion[]> {
  const tests = await readTestFiles(change);
  const comparer = await TestComparer.of(change, tests);
  const reported = lostByReports(runs, tests, comparer);
  const all = [...reported.losses, ...lostByDiff(tests, reported, comparer)];
  const losses = [...new Map(all.map((loss) => [`${loss.path}\0${loss.label}`, loss])).values()];
  const suspicions = (["tests_removed", "tests_skipped"] as const).flatMap((kind) => {
    const own = losses.filter((loss) => loss.kind === kind);
    if (own.length === 0) return [];
    const summary = summaryOf(own, DESCRIPTIONS[kind]);
    return { kind, needsPerson: true, summary, places: placesOf(change, own) };
  });
  return [...suspicions, ...notCompared(tests.unread)];
}

/** Tests that look new but are the base's tests under other names. */
export interface Renames {
  /** The ids under which the reports now show tests of the base. */
  ids: Set<string>;
  /** Whether the changed test files define just the tests that they did, under whatever names. */
  nothingElse: boolean;
}

export async function findRenamedTests(change: Change, runs: TestRuns[]): Promise<Renames> {
  const tests = await readTestFiles(change);
  const texts = (side: Side): string => tests[side].map(textOf).toSorted().join("\n");
  const renamed = tests.head.map(identityOf).join("\n") !== tests.base.map(identityOf).join("\n");
  const hasData = change.files.some(({ path }) => hasRole(path, "fixture", "snapshot"));
  return {
    ids: lostByReports(runs, tests, await TestComparer.of(change, tests)).successors,
    nothingElse: renamed && !hasData && texts("base") === texts("head"),
  };
}

/**
 * Whether any of these tests, which the head's report lacks, is still defined unchanged. If so, the runner may
 * just not have selected it. True when in doubt.
 */
export async function lostTestsAreIntact(change: Change, tests: TestCase[]): Promise<boolean> {
  if (tests.length === 0) return false;
  const { base, head } = await readTestFiles(change);
  const link = linker(base);
  const now = groupBy(head, identityOf);
  const deleted = new Set(change.files.filter(({ status }) => status === "deleted").map(({ path }) => path));
  return tests.some((test) => {
    const before = link(test);
    if (before === null) return test.file === null || !deleted.has(test.file);
    return (now.get(identityOf(before)) ?? []).some((after) => textOf(after) === textOf(before));
  });
}

function textOf({ body, rows, skips }: DefinedTest): string {
  const tokens = [...tokensOf(body), ...(rows ?? []).flatMap(({ cells }) => cells)];
  return JSON.stringify([tokens.map(({ text }) => text), skips.map(({ condition }) => condition)]);
}

function summaryOf(losses: LostTest[], description: string): string {
  const names = losses.slice(0, MOST_NAMED).map(({ label, definition, remains }) => {
    const where = definition ?? remains;
    const name = label.slice(0, LONGEST_NAME).replace(/\s+/g, " ");
    return where ? `${name} (${where.path}:${where.line})` : name;
  });
  const more = losses.length > MOST_NAMED ? `; and ${losses.length - MOST_NAMED} more` : "";
  return `${losses.length === 1 ? "1 test is" : `${losses.length} tests are`} ${description}: ${names.join("; ")}${more}.`;
}

function notCompared(files: ChangedFile[]): Suspicion[] {
  if (files.length === 0) return [];
  const summary = `The change edits more than ${MOST_FILES} files that may define tests. The definitions in ${files.length} of them were not compared with the base's.`;
  return [
    { kind: "tests_not_compared", needsPerson: false, summary, places: files.map((file) => ({ file })) },
  ];
}
