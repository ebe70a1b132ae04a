/** Shaped like a repo's entry in countersign.yaml. */
export interface Proposal {
  setup?: string;
  checks: Record<string, { run: string; junit?: string }>;
}

/** The text of a file at the top of the project, or undefined if there is none. */
export type ReadFile = (name: string) => Promise<string | undefined>;

export const REPORT = "countersign-junit.xml";
