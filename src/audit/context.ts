import type { Change, ChangedFile } from "./change/change.js";
import { hasRole } from "./change/roles.js";
import { Baseline } from "./checks/baseline.js";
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
}

const RUNS_TESTS = /test|spec|jest|mocha|\btox\b|\bnox\b|\bava\b|\bverify\b/i;

export async function createAuditContext(
  deps: AuditDeps,
  subject: Subject,
  change: Change,
): Promise<AuditContext> {
  const { install, setup, checks } = subject.settings;
  const preparations = [install?.run, setup].flatMap((run) => (run ? [{ run, cwd: "." }] : []));
  const commands = [...preparations, ...Object.values(checks)];
  const trials = new Trials(deps, subject, change);
  const harness = await findHarnessChanges(change, commands);
  return {
    subject,
    change,
    harness,
    trials,
    baseline: new Baseline(deps, subject, trials),
    testChecks: trials.checks.filter(
      ({ name, run, junit, proof }) => proof ?? (junit || RUNS_TESTS.test(`${name} ${run}`)),
    ),
    testFiles: change.files.filter(
      (file) => hasRole(file.path, "test", "snapshot", "fixture") && !harness.files.includes(file),
    ),
  };
}
