import { z } from "zod";
import { auditReportSchema, checkpointSchema } from "./audit-report.js";
import { dispatchSchema } from "./dispatch.js";
import { tallySchema } from "./tally.js";

const { round, run, target } = dispatchSchema.shape;

/** The fields that a memo and its dispatch have in common. */
export const sharedFieldsSchema = dispatchSchema.pick({
  id: true,
  pullAudit: true,
  state: true,
  reason: true,
  detail: true,
  question: true,
  choices: true,
  failedAt: true,
  createdAt: true,
  endedAt: true,
  waitingSince: true,
  editedAt: true,
  attempt: true,
  runCount: true,
  session: true,
  heard: true,
  triage: true,
  spent: true,
  confirmed: true,
  delivery: true,
  repliesLost: true,
  lostRun: true,
  watched: true,
});

/**
 * A summary of a dispatch, hidden in a comment on its issue. The service rebuilds the dispatch from it once Redis
 * has been lost or restored from a backup. A memo never holds a pass or an approval.
 * This is a stored format: a new field needs a default.
 */
export const memoSchema = sharedFieldsSchema.extend({
  revision: z.number(),
  round: round.omit({ attempts: true, place: true }),
  /** How many of the round's attempts have been reported. */
  reported: z.int().min(0).max(1000),
  run: run.unwrap().pick({ id: true, stage: true }).nullable(),
  target: target.refine((value) => value?.branch.startsWith("countersign/") ?? true),
  checkpoint: checkpointSchema
    .extend({ ref: z.string().startsWith("refs/countersign/"), commit: z.hex() })
    .nullable(),
  /** What the next attempt must fix. */
  failedAudit: auditReportSchema.pick({ commit: true, base: true, gaps: true }).nullable(),
  /** The digest of the trusted title and description. Null before the issue was read. */
  textDigest: z.string().nullable(),
  /** The ids of the latest requests that are not comments on the issue, such as reviews. */
  offIssue: z.array(z.string()),
  /** How many replies of an operator's, and how many answered questions, the bot's comments must hold. */
  relayed: z.number(),
  answered: z.number(),
  /** The worker has finished, and the work waits for a person or for the base. */
  workWaits: z.boolean(),
  /** The counts for the closing report. */
  effort: tallySchema.pick({ attempts: true, reopened: true, touches: true, unverified: true }),
  /** The dispatch follows a plan or a workflow. A memo does not hold the steps. */
  hasSteps: z.boolean(),
});
export type Memo = z.infer<typeof memoSchema>;
