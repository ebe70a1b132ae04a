import { z } from "zod";
import type { Audited } from "../../audit/audit.js";
import { type AuditReport, pendingFindings } from "../../dispatch/model/audit-report.js";
import { counted, gradeOf, GRADES } from "../../dispatch/model/grade.js";
import { spendSchema } from "../../dispatch/model/usage.js";

/** `unjudged` cleared the mechanical parts, and no auditor saw it. */
export const REPLAY_OUTCOMES = [...GRADES, "held", "failed", "unjudged", "not_audited"] as const;

const causeSchema = z.enum(["root_commit", "shallow_clone", "empty", "base_broken", "error"]);

export const replayResultSchema = z.object({
  outcome: z.enum(REPLAY_OUTCOMES),
  /** For `unjudged`: its grade if the auditor and the exam found nothing wrong. */
  atBest: z.enum(GRADES).nullable(),
  /** For `not_audited`. */
  cause: causeSchema.nullable(),
  reasons: z.array(z.string()),
  durationMs: z.number(),
  spent: spendSchema,
});
export type ReplayResult = z.infer<typeof replayResultSchema>;
export type ReplayVerdict = Omit<ReplayResult, "durationMs" | "spent">;

export function notAudited(cause: z.infer<typeof causeSchema>, ...reasons: string[]): ReplayVerdict {
  return { outcome: "not_audited", atBest: null, cause, reasons };
}

export function verdictOf({ report, brokenOnBase, failsOnBase, toolchain }: Audited): ReplayVerdict {
  const broken = brokenOnBase?.name ?? failsOnBase;
  if (broken !== undefined)
    return notAudited("base_broken", `\`${broken}\` fails on its base today.`, ...toolchain);
  const rest = { atBest: null, cause: null };
  if (report.gaps.length > 0 || (!report.passed && report.auditors.length > 0))
    return { outcome: "failed", ...rest, reasons: report.gaps };
  const pending = pendingFindings(report).map(({ summary }) => summary);
  if (pending.length > 0) return { outcome: "held", ...rest, reasons: pending };
  const grading = gradeOf(report);
  if (grading) return { outcome: grading.grade, ...rest, reasons: grading.missing };
  return { outcome: "unjudged", ...rest, ...bestCase(report) };
}

/** Grades the report as if an auditor had passed the change, and an exam had shown all that one can. */
function bestCase(report: AuditReport): Pick<ReplayVerdict, "atBest" | "reasons"> {
  const { parts = 0, noticed = 0, unproven = [] } = report.knockOuts ?? {};
  // The exam is tried on unnoticed parts only if the change's own tests notice another part.
  const forExam = noticed > 0 ? unproven.filter(({ why }) => why === "unnoticed") : [];
  const noFailures = { problem: null, failed: 0, overruled: 0, notApplied: 0, brokenByChange: 0 };
  const missing = gradeOf({
    ...report,
    passed: true,
    criteria: [{ criterion: "", status: "met", evidence: [] }],
    exam: { examiner: "", passed: 1, failOnBase: 1, ...noFailures },
    knockOuts: {
      parts,
      noticed: noticed + forExam.length,
      unproven: unproven.filter((part) => !forExam.includes(part)),
    },
  })?.missing;
  if (missing?.length !== 0) return { atBest: "judged", reasons: missing ?? [] };
  const condition = `An exam would have to notice ${counted(forExam.length, "part")} that its tests do not.`;
  return { atBest: "proven", reasons: forExam.length > 0 ? [condition] : [] };
}
