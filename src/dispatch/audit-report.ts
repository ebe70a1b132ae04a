import { z } from "zod";

/** A commit, and the ref under `refs/countersign/` that holds it on the remote. */
export const checkpointSchema = z.object({ ref: z.string(), commit: z.string() });
export type Checkpoint = z.infer<typeof checkpointSchema>;

const checkResultSchema = z.object({
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  /** How it ended, or why it did not run. */
  summary: z.string(),
  durationMs: z.number(),
  output: z.string(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

const criterionSchema = z.object({
  criterion: z.string(),
  status: z.enum(["met", "unmet", "unverifiable"]),
  evidence: z.array(z.string()),
  note: z.string().optional(),
});
export type Criterion = z.infer<typeof criterionSchema>;

export const auditReportSchema = z.object({
  passed: z.boolean(),
  commit: z.string(),
  /** The tip of the base branch that was merged into `commit`. */
  base: z.string(),
  gaps: z.array(z.string()),
  checks: z.array(checkResultSchema),
  /** Empty when a guard or a check decided without a model. */
  auditors: z.array(z.string()),
  criteria: z.array(criterionSchema),
  /** What a reader should know about how far this audit can be trusted. */
  caveats: z.array(z.string()),
});
export type AuditReport = z.infer<typeof auditReportSchema>;
