import type { Defined } from "./test-files.js";

export interface Loss {
  kind: "tests_removed" | "tests_skipped";
  /** How the summary names it. */
  label: string;
  path: string | null;
  /** On the base. */
  definition: Defined | null;
  /** What is left of it at the head, where it no longer runs. */
  remains: Defined | null;
}
