import type { AuditReport } from "../dispatch/audit-report.js";
import type { Workshop } from "../work/workshop.js";
import { askAuditor } from "./auditor.js";
import { changedFiles } from "./changes.js";
import { runChecks } from "./checks.js";
import { guardGaps } from "./guards.js";
import type { Subject } from "./subject.js";

/** Cheapest first: guards, then checks, then the auditor. No later part can overrule an earlier one. */
export async function auditCommit(
  workshop: Workshop,
  subject: Subject,
  lastProblem: string | null,
): Promise<AuditReport> {
  const { commit, base } = subject;
  const caveats = caveatsOf(workshop, subject);
  const failed = { passed: false, commit, base, caveats, checks: [], auditors: [], criteria: [] };

  const files = await changedFiles(subject);
  const gaps = await guardGaps(subject, files);
  if (gaps.length > 0) return { ...failed, gaps };

  const checks = await runChecks(workshop, subject, files);
  const red = checks.filter(({ status }) => status === "failed");
  if (red.length > 0) {
    return {
      ...failed,
      checks,
      gaps: red.map(({ name, summary }) => `On a clean checkout, \`${name}\` ${summary}.`),
    };
  }

  const verdict = await askAuditor(workshop, subject, { files, checks, lastProblem });
  const { pass: passed, criteria } = verdict;
  return {
    passed,
    commit,
    base,
    caveats,
    checks,
    auditors: [workshop.auditor.name],
    criteria,
    gaps: verdict.gaps,
  };
}

function caveatsOf({ sandboxed }: Workshop, { settings }: Subject): string[] {
  const caveats: string[] = [];
  if (Object.keys(settings.checks).length === 0)
    caveats.push("This repository has no checks, so no test was run.");
  if (!sandboxed)
    caveats.push("The sandbox was off, so a hostile worker could have tampered with this audit.");
  return caveats;
}
