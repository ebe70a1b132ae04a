import type { ChangedFile, Hunk } from "../change/change.js";
import type { FindingKind } from "./kinds.js";

const MOST_NAMED = 10;

/** A fact about a change that may or may not be justified. The auditor answers each one as a finding. */
export interface Suspicion {
  /** A stable code in snake case, such as `new_suppression`. */
  kind: FindingKind;
  /** Whether a person must approve it even after the auditor has found it justified. */
  needsPerson: boolean;
  /** One or two sentences that state the fact and where it is, as `path:line`. The wording is neutral. */
  summary: string;
  /** The evidence, which is exactly what an approval covers. Without `hunks`, a place is the file's whole change. */
  places: { file: ChangedFile; hunks?: Hunk[] }[];
}

/** Names the first few tests or checks in a summary, and counts the rest. */
export function quotedList(names: string[]): string {
  const quoted = names.slice(0, MOST_NAMED).map((name) => JSON.stringify(name));
  return quoted.join(", ") + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "");
}
