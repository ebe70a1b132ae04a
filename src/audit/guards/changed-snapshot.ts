import type { Guard } from "./guard.js";

export const changedSnapshot: Guard = {
  kind: "changed_snapshot",
  fact: "Recorded snapshots were changed or removed",
  find({ parts }) {
    const snapshots = parts.filter(({ role }) => role === "snapshot");
    const added = new Set(
      snapshots.filter(({ file }) => file.status === "added").map(({ head }) => head.text),
    );
    return snapshots
      .filter(({ file, base, head }) => {
        if (file.status === "added") return false;
        if (file.opaque) return true;
        return file.status === "deleted" ? !added.has(base.text) : !onlyGainsEntries(base.text, head.text);
      })
      .map(({ file }) => ({ file }));
  },
};

/** Jest and Vitest keep many snapshots in a file, and a new test adds an entry to it. */
function onlyGainsEntries(before: string, after: string): boolean {
  const entriesOf = (text: string): string[] => text.split(/^(?=exports\[)/m).map((entry) => entry.trim());
  const entries = new Set(entriesOf(after));
  return entriesOf(before).every((entry) => entries.has(entry));
}
