import { createHash } from "node:crypto";
import { mapStrings } from "../common/map-strings.js";
import type { AuditReport, CheckResult, Diff } from "../dispatch/model/audit-report.js";
import { NO_SANDBOX } from "../dispatch/model/grade.js";
import { createKeyRedactor } from "../secrets/private-keys.js";
import { askPanel } from "./auditor/panel.js";
import { Prober } from "./auditor/probes.js";
import { changeFacts, diffToStore } from "./change/diff.js";
import { hasFailed, statusesOf } from "./checks/check-run.js";
import { runChecks } from "./checks/index.js";
import { cachedRunResults, completeRuns, toolchainCaveats } from "./checks/run-results.js";
import type { Trial } from "./checks/trials.js";
import { type AuditContext, createAuditContext } from "./context.js";
import type { AuditDeps } from "./deps.js";
import { AddedTests } from "./exam/added-tests.js";
import { runExam } from "./exam/exam.js";
import { findingsOf, observationOf, setupEnvFinding } from "./findings/index.js";
import { omissionsOf } from "./findings/omissions.js";
import type { Suspicion } from "./findings/suspicion.js";
import { protectedPaths } from "./guards/protected-paths.js";
import { finishKnockOuts } from "./knock-outs/with-exam.js";
import { testKeySuspicions } from "./secrets/test-keys.js";
import type { Subject } from "./subject.js";
import { findRefusals, findSuspicions, readChange } from "./threads/reader.js";

/** If `brokenOnBase` is set, the report is not a pass, but the change is not at fault. */
export interface Audited {
  report: AuditReport;
  diff: Diff;
  brokenOnBase: CheckResult | null;
  /** For a broken base, the pinned versions that runs may lack, which are a likely cause. */
  toolchain: string[];
  /** A command that fails on the base in another way than on the change, so that the two could not be compared. */
  failsOnBase?: string;
}

/** Cheapest first: guards, checks, proof, then the auditors. No later part can overrule an earlier one. */
export async function auditCommit(deps: AuditDeps, subject: Subject): Promise<Audited> {
  const { repo, commit, base } = subject;
  const change = await readChange(repo, base, commit);
  const files = change.files.map(({ path, identity }) => [path, identity]);
  const unjudged = {
    fingerprint: createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 16),
    passed: false,
    commit,
    base,
    sandboxed: deps.sandboxed,
    checks: [],
    proof: null,
    findings: [],
    auditors: [],
    criteria: [],
    caveats: [],
  };

  const { refusals, keys } = await findRefusals(change, deps.knownSecrets());
  const hideKeys = createKeyRedactor(keys.map(({ value }) => value));
  const redact = (text: string): string => hideKeys(deps.redact(text));
  // A refused change may hold a secret of a kind that the redactor does not know.
  const diff = diffToStore(change.files, refusals.length > 0 ? null : redact);

  function conclude(
    parts: Partial<AuditReport> & Pick<AuditReport, "gaps">,
    brokenOnBase: CheckResult | null = null,
  ): Audited {
    const report: AuditReport = { ...unjudged, ...parts, ...changeFacts(change.files, parts) };
    const caveats = deps.sandboxed ? report.caveats : [...report.caveats, NO_SANDBOX];
    // Test names, findings and verdicts all quote the change, or what it printed.
    return {
      report: { ...mapStrings({ ...report, caveats }, redact), commit, base },
      diff,
      brokenOnBase,
      toolchain: brokenOnBase ? report.caveats.map(redact) : [],
    };
  }

  if (refusals.length > 0) return conclude({ gaps: refusals });

  const context = await createAuditContext(deps, subject, change);
  const stored = await cachedRunResults(deps, subject);
  let runs = await stored.get();
  let head: Trial | undefined;
  if (!runs) {
    const checked = await runChecks(context, deps.config.limits.retryDelay);
    const { results: checks, gaps, brokenOnBase } = checked;
    const ran = { gaps, checks, caveats: toolchainCaveats(context) };
    if (gaps.length > 0) return { ...conclude(ran), failsOnBase: failingOnBase(context, checks) };
    if (checked.needsSetupEnv) return conclude({ ...ran, findings: [setupEnvFinding(change, commit)] });
    if (brokenOnBase) return conclude(ran, brokenOnBase);
    head = checked.head;
    runs = await completeRuns(deps, context, checked);
    await stored.set(runs);
  }

  const { checks, proof, caveats, runNotes, observations } = runs;
  const suspicions = [...testKeySuspicions(change, keys), ...(await suspicionsInDiff(context))];
  const omitted = omissionsOf(context, runs);
  const inDiff = [...suspicions, ...omitted.suspicions].map(observationOf);
  const addedTests = new AddedTests(context, { checks, head, longestRunMs: deps.config.limits.run });
  const exam = await runExam(deps, context, addedTests);
  const undone = await finishKnockOuts(deps, context, runs, { exam, runner: addedTests });
  const { knockOuts } = undone;
  const ofEvidence = [...undone.suspicions, ...(exam?.suspicions ?? [])].map(observationOf);
  const findings = findingsOf([...inDiff, ...observations, ...ofEvidence], subject);
  const judgement =
    subject.auditors.length === 0
      ? { gaps: [], findings }
      : await askPanel(
          deps,
          subject,
          { change, checks, proof, knockOuts, findings, exam, hideKeys },
          context.trials.checkouts,
          new Prober(addedTests, change, deps.config.limits.evidence - undone.evidenceMs, redact),
        );
  await stored.set(runs, KEPT_AFTER_VERDICT_MS);
  const audited = conclude({
    ...judgement,
    checks,
    proof,
    knockOuts,
    caveats: [...caveats, ...omitted.caveats, ...(exam?.caveats ?? [])],
    runNotes,
  });
  return { ...audited, failsOnBase: context.baseline.brokenSetup?.name };
}

/** The first failed check, if each of them fails on the base too, and none in a test that passes there. */
function failingOnBase({ baseline }: AuditContext, checks: CheckResult[]): string | undefined {
  const failed = checks.filter(({ status }) => status === "failed");
  const isUnclear = ({ name, tests }: CheckResult): boolean => {
    const base = baseline.runs.get(name);
    const before = statusesOf(base);
    return base !== undefined && hasFailed(base) && !tests?.failed.some((id) => before.get(id) === "passed");
  };
  return failed.every(isUnclear) ? failed[0]?.name : undefined;
}

/** Run results outlive the verdict, in case the node dies before storing it or the task is edited. */
const KEPT_AFTER_VERDICT_MS = 60 * 60 * 1000;

async function suspicionsInDiff({ subject, change, harness }: AuditContext): Promise<Suspicion[]> {
  return [
    ...protectedPaths(change, subject.settings.protect),
    ...harness.suspicions,
    ...(await findSuspicions(change)),
  ];
}
