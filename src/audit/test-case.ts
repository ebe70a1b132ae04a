/** One test in one run of a check. */
export interface TestCase {
  /** Unique in its run, readable, and the same in any checkout: file or class, suites and name. */
  id: string;
  /** The test's own name, without file, class or suites. */
  name: string;
  /** From the repository's root, where the report tells. */
  file: string | null;
  /** `skipped` includes todo and expected failures. `broken` never got to assert: it could not load or set up. */
  status: "passed" | "failed" | "broken" | "skipped";
  /** The start of what a failure said. */
  message: string;
}
