import { posix } from "node:path";
import type { Change, Side } from "../change/change.js";
import { isMeantForTests, languageOf, roleOf } from "../change/roles.js";
import { type TestCase, unescaped } from "../checks/test-case.js";
import { groupBy } from "../collections.js";
import { quotedList, type Suspicion } from "../findings/suspicion.js";
import { parseChanged } from "../syntax/parse.js";
import type { TestRuns } from "./by-reports.js";
import { alwaysSkipped } from "./definition.js";
import { fitsTemplate, linker, namesOf } from "./link.js";
import { readIntendedTests } from "./read.js";
import { type DefinedTest, identityOf, MOST_FILES } from "./test-files.js";
import { PLACEHOLDER } from "./titles.js";

/** A check that runs tests. */
export interface TestCheck {
  /** Null where the check names no report. */
  runs: TestRuns | null;
  /** Whether the check's `cwd` and `paths` cover this file. */
  reaches(path: string): boolean;
  /** Whether the check was seen to leave out tests that the change does not affect. */
  selective: boolean;
}

const FACTS = {
  new_tests_skipped: "These new tests are skipped or expected to fail",
  new_tests_not_run: "These tests are in the change, yet no check's report shows that they ran",
};
const LONGEST_NAME = 200;
const MOST_TEMPLATES = 100;

/** The added tests that prove nothing, because they are skipped or no runner collects them. */
export async function findIdleTests(change: Change, runners: TestCheck[]): Promise<Suspicion[]> {
  const [base, head] = [await intendedTests(change, "base"), await intendedTests(change, "head")];
  const known = new Set(base.map(({ name }) => name));
  const identities = new Set(base.map(identityOf));
  const staying = new Set(head.map(identityOf));
  const moved = new Set(base.filter((test) => !staying.has(identityOf(test))).map(({ name }) => name));
  const added = head.filter((test) => !identities.has(identityOf(test)) && !moved.has(test.name));

  const runs = runners.flatMap((runner) => runner.runs ?? []);
  const shown = shownIn(runs, head);
  const unseen = added.filter((test) => !shown.has(test));
  const link = linker(head);
  const skipped = newSkips(change, runs).flatMap((test) => {
    const definition = link(test);
    if (definition && definition.rows === null && known.has(definition.name)) return [];
    return [{ label: test.id, path: definition?.path ?? test.file }];
  });
  const marked = unseen.filter(alwaysSkipped);
  const isExpected = expectedInReports(runners, shown, link);
  const uncollected = unseen.filter((test) => !marked.includes(test) && isExpected(test.path));

  const named = (test: DefinedTest): IdleTest => ({ label: identityOf(test), path: test.path });
  return [
    ...suspicionOf(change, "new_tests_skipped", [...skipped, ...marked.map(named)]),
    ...suspicionOf(change, "new_tests_not_run", [...uncollected, ...shadowed(base, head)].map(named)),
  ];
}

async function intendedTests(change: Change, side: Side): Promise<DefinedTest[]> {
  const tests: DefinedTest[][] = [];
  for (const { path } of change.files.filter((file) => isMeantForTests(file.path)).slice(0, MOST_FILES)) {
    const tree = await parseChanged(change, path, (await change.read(side, path)) ?? "");
    const definitions = readIntendedTests(path, tree);
    tests.push(definitions.map((one) => ({ ...one, path, discovered: true })));
  }
  return tests.flat();
}

/** The head's skipped tests that the base did not have, here or under another file or suite. */
function newSkips({ files }: Change, runs: TestRuns[]): TestCase[] {
  const paths = new Set(files.map(({ path }) => path));
  const roles = new Set(files.map(({ path }) => roleOf(path)));
  const isWritten = ({ file }: TestCase): boolean =>
    roles.has("fixture") || (file === null ? roles.has("test") : paths.has(file));
  const ran = new Set(
    runs.flatMap(({ head }) => head.filter((test) => !isSkipped(test)).map(({ id }) => id)),
  );
  return runs.flatMap(({ base, head, baseTestsOnChange }) => {
    const before = new Set([...base, ...(baseTestsOnChange ?? [])].map(({ id }) => id));
    const now = new Set(head.map(({ id }) => id));
    const moved = new Set(base.filter(({ id }) => !now.has(id)).map(({ name }) => name));
    return head
      .filter((test) => isSkipped(test) && isWritten(test))
      .filter(({ id, name }) => !before.has(id) && !ran.has(id) && !moved.has(name));
  });
}

function isSkipped({ status }: TestCase): boolean {
  return status === "skipped";
}

/** The definitions that any entry of the head's reports could stand for. */
function shownIn(runs: TestRuns[], definitions: DefinedTest[]): Set<DefinedTest> {
  const lettersOf = (name: string): string => unescaped(name).replace(/\\.|[^\p{L}\p{N}]/gu, "");
  const byName = groupBy(definitions, ({ name }) => lettersOf(name));
  const templates = definitions.filter(({ name }) => PLACEHOLDER.test(name));
  const shown = new Set(templates.slice(MOST_TEMPLATES));
  const tried = templates.slice(0, MOST_TEMPLATES);
  for (const test of definitions.length > 0 ? runs.flatMap(({ head }) => head) : []) {
    const names = new Set([...namesOf(test), ...test.id.split(" > ")].map(lettersOf));
    const candidates = [
      ...[...names].flatMap((name) => byName.get(name) ?? []),
      ...tried.filter((one) => !shown.has(one) && fitsTemplate(test.id, one.name)),
    ];
    for (const one of candidates) if (mayBeReportedIn(test.file, one)) shown.add(one);
  }
  return shown;
}

/** Tests that a helper or a parent class defines are reported under the file that uses them. */
function mayBeReportedIn(file: string | null, { path, suites }: DefinedTest): boolean {
  const inheritable = languageOf(path) !== "js" && suites.length > 0;
  return file === null || file === path || inheritable || roleOf(path) !== "test";
}

/** Returns a function that says whether a report should have listed a file's tests. False when in doubt. */
function expectedInReports(
  runners: TestCheck[],
  shown: Set<DefinedTest>,
  link: (test: TestCase) => DefinedTest | null,
): (path: string) => boolean {
  const opened = new Set([...shown].map(({ path }) => path));
  const expectations = runners.map((runner) => {
    const { runs, selective } = runner;
    if (!runs) return () => false;
    const files = [...new Set([...runs.base, ...runs.head].flatMap(({ file }) => file ?? []))];
    const languages = new Set(files.map(languageOf));
    const folders = new Set(files.map((file) => posix.dirname(file)));
    const before = new Set(runs.base.map(({ id }) => id));
    // A new entry that fits no definition may be the test under a display name.
    const unexplained = new Set(
      runs.head.filter((test) => !before.has(test.id) && !link(test)).map(({ file }) => file),
    );
    return (path: string): boolean => {
      if (unexplained.has(path) || (selective && !opened.has(path))) return false;
      if (languages.size > 0 && !languages.has(languageOf(path))) return false;
      return runner.reaches(path) || folders.has(posix.dirname(path));
    };
  });
  return (path) =>
    expectations.some((expects) => expects(path)) &&
    !runners.some((runner) => !runner.runs && runner.reaches(path));
}

/** Python keeps only the last of two definitions of one name. */
function shadowed(base: DefinedTest[], head: DefinedTest[]): DefinedTest[] {
  const before = groupBy(base, identityOf);
  return [...groupBy(head, identityOf)]
    .filter(([identity, duplicates]) => duplicates.length > (before.get(identity)?.length ?? 1))
    .flatMap(([, duplicates]) => duplicates.slice(0, -1))
    .filter(({ path }) => languageOf(path) === "python");
}

interface IdleTest {
  label: string;
  path: string | null;
}

function suspicionOf({ files }: Change, kind: keyof typeof FACTS, tests: IdleTest[]): Suspicion[] {
  const labels = [...new Set(tests.map(({ label }) => label.slice(0, LONGEST_NAME)))];
  if (labels.length === 0) return [];
  const paths = new Set(tests.map(({ path }) => path));
  const places = files.filter(({ path }) => paths.has(path)).map((file) => ({ file }));
  const summary = `${FACTS[kind]}: ${quotedList(labels)}. They show nothing about the change.`;
  return [{ kind, needsPerson: false, summary, places }];
}
