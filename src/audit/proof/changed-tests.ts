import type { ChangedFile } from "../change/change.js";
import { roleOf } from "../change/roles.js";
import type { AuditContext } from "../context.js";

const NAMED = 10;

/** The changed tests, with their snapshots, data and helpers. */
export function changedTestFiles({ change, harness }: AuditContext): ChangedFile[] {
  return change.files.filter(
    (file) => ["test", "snapshot", "fixture"].includes(roleOf(file.path)) && !harness.files.includes(file),
  );
}

export function quotedList(ids: string[]): string {
  const rest = ids.length - NAMED;
  return (
    ids
      .slice(0, NAMED)
      .map((id) => JSON.stringify(id))
      .join(", ") + (rest > 0 ? ` and ${rest} more` : "")
  );
}
