import { z } from "zod";
import { isFailure, type TestCase, testCaseSchema } from "./test-case.js";

export const checkRunSchema = z.object({
  /** Completes a sentence about the check, such as "exited with code 1". */
  ending: z.string(),
  exitedWell: z.boolean(),
  /** Why the command did not finish. `killed` is from outside, as when the machine runs out of memory. */
  cutShort: z.enum(["killed", "crashed", "timed-out"]).optional(),
  /** How an earlier run on the same commit ended, if this run replaced it. */
  earlierEnding: z.string().optional(),
  /** The hosts that the command could not reach, in whole sentences. */
  networkTrouble: z.string().optional(),
  /** Set for a setup that ran without `setupEnv`. */
  withheld: z.boolean().optional(),
  output: z.string(),
  durationMs: z.number(),
  /** Null where the check names no report, or its report could not be read. */
  tests: z.array(testCaseSchema).nullable(),
  /** What is wrong with the report. An empty report has a problem too, and an empty `tests`. */
  problem: z.string().nullable(),
  /** The ids of tests that failed and then passed. They count as passed. */
  flaky: z.array(z.string()),
});
/** What one command did on one commit. */
export type CheckRun = z.infer<typeof checkRunSchema>;

export function failuresOf(run: CheckRun | undefined): TestCase[] {
  return run?.tests?.filter(isFailure) ?? [];
}

/** A failure in the report counts whatever the exit code says. */
export function hasFailed(run: CheckRun): boolean {
  return !run.exitedWell || failuresOf(run).length > 0;
}

export function isGreen(run: CheckRun | undefined): boolean {
  return run !== undefined && !hasFailed(run) && run.problem === null;
}

export function statusesOf(run: CheckRun | undefined): Map<string, TestCase["status"]> {
  return new Map(run?.tests?.map(({ id, status }) => [id, status]));
}
