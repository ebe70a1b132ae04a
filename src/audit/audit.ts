import { createHash } from "node:crypto";
import { mapStrings } from "../common/map-strings.js";
import type { AuditReport, CheckResult } from "../dispatch/audit-report.js";
import type { Diff } from "../dispatch/diff.js";
import { standingOf } from "../messages/proof.js";
import { askPanel } from "./auditor.js";
import type { Bench } from "./bench.js";
import { readChange } from "./change.js";
import { runChecks } from "./checks.js";
import { keptDiff } from "./diff.js";
import { findingsOf } from "./findings.js";
import { findSuspicions } from "./guards/index.js";
import { protectedPaths } from "./guards/protected-paths.js";
import { type Inquiry, openInquiry } from "./inquiry.js";
import { prove } from "./proof/index.js";
import { refusalsOf } from "./refusals.js";
import type { Subject } from "./subject.js";
import type { Suspicion } from "./suspicion.js";

/** With `brokenOnBase`, the report neither passes nor blames the change. */
export interface Audited {
  report: AuditReport;
  diff: Diff;
  brokenOnBase: CheckResult | null;
}

/** Cheapest first: guards, checks, proof, then the auditors. No later part can overrule an earlier one. */
export async function auditCommit(bench: Bench, subject: Subject): Promise<Audited> {
  const { repo, commit, base } = subject;
  const change = await readChange(repo, base, commit);
  const files = change.files.map(({ path, identity }) => [path, identity]);
  const unjudged = {
    fingerprint: createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 16),
    passed: false,
    commit,
    base,
    checks: [],
    proof: null,
    findings: [],
    auditors: [],
    criteria: [],
    caveats: [],
  };

  const refusals = await refusalsOf(change, bench.config.secrets);
  // A refused change may hold a secret of a kind that the redactor does not know.
  const diff = keptDiff(change.files, refusals.length > 0 ? null : bench.redact);

  function conclude(
    parts: Partial<AuditReport> & Pick<AuditReport, "gaps">,
    brokenOnBase: CheckResult | null = null,
  ): Audited {
    const report: AuditReport = { ...unjudged, ...parts };
    const caveats = bench.sandboxed ? report.caveats : [...report.caveats, NO_SANDBOX];
    // Test names, findings and verdicts all quote the change, or what it printed.
    return {
      report: { ...mapStrings({ ...report, caveats }, bench.redact), commit, base },
      diff,
      brokenOnBase,
    };
  }

  if (refusals.length > 0) return conclude({ gaps: refusals });

  const inquiry = await openInquiry(bench, subject, change);
  const {
    head,
    results: checks,
    gaps,
    brokenOnBase,
  } = await runChecks(inquiry, bench.config.limits.retryDelay);
  if (gaps.length > 0) return conclude({ gaps, checks });
  if (brokenOnBase) return conclude({ gaps, checks }, brokenOnBase);

  const { proof, suspicions } = await prove(inquiry, head);
  const findings = findingsOf([...(await suspicionsInDiff(inquiry)), ...suspicions], subject);
  const judgement = await askPanel(bench, subject, { change, checks, proof, findings });
  return conclude({
    ...judgement,
    checks,
    proof,
    caveats: [...partialCaveats(checks), ...caveatsOf(inquiry)],
  });
}

const NO_SANDBOX = "The sandbox was off, so a hostile worker could have tampered with this audit.";

async function suspicionsInDiff({ subject, change, harness }: Inquiry): Promise<Suspicion[]> {
  const { title, description, comments } = subject.brief;
  return [
    ...protectedPaths(change, subject.settings.protect),
    ...harness.suspicions,
    ...(await findSuspicions(change, { taskText: [title, description, comments].join("\n") })),
  ];
}

function partialCaveats(checks: CheckResult[]): string[] {
  return checks
    .filter((check) => standingOf(check) === "partial")
    .map(({ name, tests }) =>
      tests?.setAside.length
        ? `\`${name}\` shows nothing about the code behind the tests that were set aside.`
        : `\`${name}\` skipped every one of its tests, so it shows nothing.`,
    );
}

function caveatsOf({ trials, testChecks, baseline }: Inquiry): string[] {
  if (trials.checks.length === 0) return ["No check applies to this change, so nothing was run."];
  const caveats: string[] = [];
  const reporting = trials.checks.filter(({ junit }) => junit);
  const silent = (reporting.length === 0 && testChecks.length === 0 ? trials.checks : testChecks).filter(
    ({ junit }) => !junit,
  );
  if (silent.length > 0) {
    const names = silent.map(({ name }) => `\`${name}\``).join(", ");
    caveats.push(
      `The evidence is thinner without a JUnit report from ${names}: tests were compared by the diff and by exit codes, not one by one.`,
    );
  }
  for (const { name } of reporting.filter((check) => !baseline.runs.get(check.name)?.tests)) {
    caveats.push(`On the base, \`${name}\` gave no report, so its tests could not be compared.`);
  }
  return caveats;
}
