import { z } from "zod";

export const testCaseSchema = z.object({
  /** Unique in its run, readable, and the same in any checkout: file or class, suites and name. */
  id: z.string(),
  /** The test's own name, without file, class or suites. */
  name: z.string(),
  /** From the repository's root, where the report tells. */
  file: z.string().nullable(),
  /**
   * `skipped` includes todo and expected failures. A `broken` test never reached an assertion: it could not load or set up, or
   * its outcome is one that the reader does not know.
   */
  status: z.enum(["passed", "failed", "broken", "skipped"]),
  /** The start of what a failure said. */
  message: z.string(),
  /** The entry represents a file, class or package whose tests the report does not list. */
  wholeFile: z.literal(true).optional(),
  /** The test failed with another message on a rerun of the same commit. */
  messageVaries: z.literal(true).optional(),
});
/** One test in one run of a check. */
export type TestCase = z.infer<typeof testCaseSchema>;

export function isFailure({ status }: TestCase): boolean {
  return status === "failed" || status === "broken";
}

/** Some versions of node:test escape a quotation mark twice. */
export function unescaped(name: string): string {
  return name.replaceAll("&quot;", '"');
}
