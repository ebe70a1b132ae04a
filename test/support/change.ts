import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { readChange } from "../../src/audit/threads/reader.js";
import { Repository } from "../../src/git/repository.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { type Files, importedCommit } from "../stand-ins/git-remote.js";

/** Two commits in a real repository: `before`, and `changes` on top of it. */
export async function commitsOf(before: Files, changes: Files) {
  const path = await mkdtemp(join(tmpdir(), "cs-change-"));
  onTestFinished(() => removeTree(path));
  const repo = new Repository(path, new AbortController().signal);
  await repo.git(["init", "--quiet", "--bare", "--template="]);

  const marks = await repo.line(["fast-import", "--quiet"], {
    input: importedCommit(before, 1) + importedCommit(changes, 2),
  });
  const [base = "", head = ""] = marks.split("\n");
  return { repo, base, head };
}

export async function changeOf(before: Files, changes: Files) {
  const { repo, base, head } = await commitsOf(before, changes);
  return readChange(repo, base, head);
}
