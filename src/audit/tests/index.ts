import type { Change, ChangedFile } from "../change.js";
import type { Suspicion } from "../suspicion.js";
import { lostByDiff } from "./by-diff.js";
import { lostByReports, type TestRuns } from "./by-reports.js";
import { Likeness } from "./likeness.js";
import type { Loss } from "./loss.js";
import { placesOf } from "./places.js";
import { MOST_FILES, readTestFiles } from "./test-files.js";

export type { TestRuns };
export { lostTestsAreIntact } from "./intact.js";
export { holdsTests } from "./read.js";

const MOST_NAMED = 10;
const LONGEST_NAME = 200;
const FATES = { tests_removed: "no longer being run", tests_skipped: "now skipped or expected to fail" };

/** The base's tests that are really gone or skipped, and were not just moved, renamed, split or folded. */
export async function findLostTests(change: Change, runs: TestRuns[]): Promise<Suspicion[]> {
  const tests = await readTestFiles(change);
  const likeness = new Likeness(change, tests);
  const reported = lostByReports(runs, tests, likeness);
  const all = [...reported.losses, ...lostByDiff(tests, reported, likeness)];
  const losses = [...new Map(all.map((loss) => [`${loss.path}\0${loss.label}`, loss])).values()];
  const suspicions = (["tests_removed", "tests_skipped"] as const).flatMap((kind) => {
    const own = losses.filter((loss) => loss.kind === kind);
    if (own.length === 0) return [];
    return [{ kind, needsPerson: true, summary: summaryOf(own, FATES[kind]), places: placesOf(change, own) }];
  });
  return [...suspicions, ...notCompared(tests.unread)];
}

function summaryOf(losses: Loss[], fate: string): string {
  const names = losses.slice(0, MOST_NAMED).map(({ label, definition, remains }) => {
    const where = definition ?? remains;
    const name = label.slice(0, LONGEST_NAME).replace(/\s+/g, " ");
    return where ? `${name} (${where.path}:${where.line})` : name;
  });
  const more = losses.length > MOST_NAMED ? `; and ${losses.length - MOST_NAMED} more` : "";
  return `${losses.length === 1 ? "1 test is" : `${losses.length} tests are`} ${fate}: ${names.join("; ")}${more}.`;
}

function notCompared(files: ChangedFile[]): Suspicion[] {
  if (files.length === 0) return [];
  const summary = `The change edits more than ${MOST_FILES} files that may define tests. The definitions in ${files.length} of them were not compared with the base's.`;
  return [
    { kind: "tests_not_compared", needsPerson: false, summary, places: files.map((file) => ({ file })) },
  ];
}
