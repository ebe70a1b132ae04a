import { nulSeparated } from "../workspace/git.js";
import type { Subject } from "./subject.js";

export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted";
}

/** Read from the trees themselves, so that no attribute can hide a file. A rename is a deletion and an addition. */
export async function changedFiles({ repo, base, commit }: Subject): Promise<ChangedFile[]> {
  const { stdout } = await repo.git(["diff-tree", "-r", "-z", "--no-renames", "--name-status", base, commit]);
  const fields = nulSeparated(stdout);
  const files: ChangedFile[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [letter, path = ""] = fields.slice(index, index + 2);
    files.push({ path, status: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified" });
  }
  return files;
}

export async function unifiedDiff({ repo, base, commit }: Subject): Promise<string> {
  return (await repo.git(["diff-tree", "-r", "--patch", "--find-renames", base, commit])).stdout;
}
