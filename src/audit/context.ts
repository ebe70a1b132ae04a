import type { Change, ChangedFile } from "./change/change.js";
import { isOnlyUnreadDocs } from "./change/only-docs.js";
import { hasRole } from "./change/roles.js";
import { Baseline } from "./checks/baseline.js";
import { suggestsTests } from "./checks/no-tests.js";
import { type Check, Trials } from "./checks/trials.js";
import type { AuditDeps } from "./deps.js";
import type { HarnessChanges } from "./harness/index.js";
import type { Subject } from "./subject.js";
import { findHarnessChanges } from "./threads/reader.js";

/** The state that the checks and the proof of one audit share. */
export interface AuditContext {
  subject: Subject;
  change: Change;
  harness: HarnessChanges;
  trials: Trials;
  baseline: Baseline;
  /** The checks that run tests, and so are run again for the proof. */
  testChecks: Check[];
  /** The changed tests, with their snapshots, data and helpers. */
  testFiles: ChangedFile[];
  /** No code reads what has changed, so there is nothing to prove. */
  onlyDocs: boolean;
}

export async function createAuditContext(
  deps: AuditDeps,
  subject: Subject,
  change: Change,
): Promise<AuditContext> {
  const { install, setup, checks } = subject.settings;
  const preparations = [install?.run, setup].flatMap((run) => (run ? [{ run, cwd: "." }] : []));
  const commands = [...preparations, ...Object.values(checks)];
  const harness = await findHarnessChanges(change, commands);
  const trials = new Trials(deps, subject, change, harness.files.length > 0);
  const testChecks = trials.checks.filter((check) => check.proof ?? suggestsTests(check));
  const testCommands = testChecks.map(({ run }) => run);
  return {
    subject,
    change,
    harness,
    trials,
    baseline: new Baseline(deps, subject, trials),
    testChecks,
    onlyDocs: harness.files.length === 0 && (await isOnlyUnreadDocs(change, testCommands)),
    testFiles: change.files.filter(
      (file) => hasRole(file.path, "test", "snapshot", "fixture") && !harness.files.includes(file),
    ),
  };
}
