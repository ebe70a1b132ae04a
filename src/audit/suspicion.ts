import type { ChangedFile, Hunk } from "./change/change.js";
import type { FindingKind } from "./finding-kinds.js";

/** A fact about a change that may or may not be justified. The auditor answers each one as a finding. */
export interface Suspicion {
  /** A stable code in snake case, such as `new_suppression`. */
  kind: FindingKind;
  /** Whether a person must approve it even after the auditor has found it justified. */
  needsPerson: boolean;
  /** One or two sentences that state the fact and where it is, as `path:line`. They accuse nobody. */
  summary: string;
  /** What shows it. An approval covers exactly this. Without `hunks`, it is all of that file's change. */
  places: { file: ChangedFile; hunks?: Hunk[] }[];
}
