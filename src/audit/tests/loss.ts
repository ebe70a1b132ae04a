import type { DefinedTest } from "./test-files.js";

export interface LostTest {
  kind: "tests_removed" | "tests_skipped";
  /** The test's name in the summary. */
  label: string;
  path: string | null;
  /** The test as the base defines it. */
  definition: DefinedTest | null;
  /** The test as the head defines it, if it is still there but does not run. */
  remains: DefinedTest | null;
}
