import { z } from "zod";
import { GRADES } from "./grade.js";

const problemSchema = z.object({
  kind: z.enum(["gap", "crash", "retry", "conflict", "moved"]),
  text: z.string(),
});
export type TallyProblem = z.infer<typeof problemSchema>;

/** `ungraded` is work for which no pass stood. */
export const COUNTED_GRADES = [...GRADES, "ungraded"] as const;
export const MERGE_COUNTERS = (["merged", "changed", "reverted"] as const).flatMap((fate) =>
  COUNTED_GRADES.map((grade) => `${fate}:${grade}` as const),
);
export type MergeCounter = (typeof MERGE_COUNTERS)[number];

/** What has happened in all rounds. The counts outlive retention. */
export const tallySchema = z.object({
  touches: z.number().default(0),
  hard: z.array(problemSchema).default([]),
  attempts: z.number().default(0),
  /** The round and number of the last attempt that was reopened, so that its next report is not counted again. */
  reopened: z.string().nullable().default(null),
  /** The worker that made the first attempt. */
  agent: z.string().nullable().default(null),
  passedFirst: z.boolean().nullable().default(null),
  /** Passes that were delivered, and those of them that a person then turned down. */
  passes: z.number().default(0),
  rejected: z.number().default(0),
  /** The delivered passes that were graded `proven`. The others were `judged`. */
  proven: z.number().default(0),
  /** How many criteria the latest delivered pass left unverified. */
  unverified: z.number().default(0),
  /** Whether the latest pass can still be turned down. */
  passStands: z.boolean().default(false),
  merged: z.number().default(0),
  /** Pull requests that were merged, changed after review, and reverted. */
  byGrade: z.partialRecord(z.enum(MERGE_COUNTERS), z.number()).default({}),
  /** The grade that the pull request's reviewers see. */
  deliveredGrade: z.enum(GRADES).nullable().default(null),
  /** The last pull request that was counted as changed, since each counts once. */
  lastChanged: z.string().nullable().default(null),
  /** From the dispatch to its first delivery. */
  msToDone: z.number().nullable().default(null),
  /** The lessons of the audits since the last delivery. They are stored for the repo after a pass. */
  gaps: z.array(z.string()).default([]),
  /** The last merge and push that were counted, since each can be reported more than once. */
  lastMerged: z.string().nullable().default(null),
  lastPush: z.string().nullable().default(null),
});
export type DispatchTally = z.infer<typeof tallySchema>;

export const NEW_TALLY: DispatchTally = tallySchema.parse({});
