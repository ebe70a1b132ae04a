import type { ChangedFile } from "./changes.js";
import type { Subject } from "./subject.js";

// The service's own merges label their markers with commit ids, which no fixture or document is likely to.
const OUR_CONFLICT_MARKER = "^(<{7}|>{7}) [0-9a-f]{40}";

/** Gaps that can be read off the diff. Any of them fails the audit before anything is run. */
export async function guardGaps(subject: Subject, files: ChangedFile[]): Promise<string[]> {
  if (files.length === 0) return ["The change is empty: no file differs from the base branch."];
  const unresolved = await filesWithMarkers(subject, files);
  return unresolved.map(
    (path) => `${path} still holds conflict markers. Resolve the conflict and remove them.`,
  );
}

async function filesWithMarkers({ repo, commit }: Subject, files: ChangedFile[]): Promise<string[]> {
  const { stdout } = await repo.git(["grep", "-z", "-l", "-E", OUR_CONFLICT_MARKER, commit], { expect: [1] });
  const marked = new Set(stdout.split("\0"));
  return files.map(({ path }) => path).filter((path) => marked.has(`${commit}:${path}`));
}
