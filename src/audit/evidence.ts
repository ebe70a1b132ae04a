import type { Facts } from "./auditor-prompt.js";
import { parseCitation } from "./citation.js";
import type { Subject } from "./subject.js";

/** Whether a citation names a check that passed, lines that exist in the commit, or a path that it deletes. */
export async function resolves(
  { repo, commit }: Subject,
  { change, checks }: Facts,
  evidence: string,
): Promise<boolean> {
  const citation = parseCitation(evidence);
  if (citation.kind === "check")
    return checks.some(({ name, status }) => name === citation.name && status === "passed");

  const { path, lines } = citation;
  if (change.files.some((file) => file.path === path && file.status === "deleted")) return lines === null;
  if (path.includes("\0") || path.split("/").some((part) => ["", ".", ".."].includes(part))) return false;
  // The audit has listed the commit's files already, and has read some. Only a folder needs another question.
  if (lines === null) {
    if ((await change.paths("head")).includes(path)) return true;
    return (await repo.git(["ls-tree", "-z", commit, "--", path])).stdout !== "";
  }

  const text = await change.read("head", path);
  if (text === null) return false;
  const lineCount = text === "" ? 0 : text.replace(/\n$/, "").split("\n").length;
  return lines.from >= 1 && lines.from <= lines.to && lines.to <= lineCount;
}
