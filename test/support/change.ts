import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { readChange } from "../../src/audit/change.js";
import { Repository } from "../../src/workspace/repository.js";
import { removeTree } from "../../src/workspace/scratch.js";
import type { Files } from "../stand-ins/git-remote.js";

/** Two commits in a real repository: `before`, and `changes` on top of it. */
export async function commitsOf(before: Files, changes: Files) {
  const path = await mkdtemp(join(tmpdir(), "cs-change-"));
  onTestFinished(() => removeTree(path));
  const repo = new Repository(path, new AbortController().signal);
  await repo.git(["init", "--quiet", "--bare", "--template="]);

  const entry = ([name, content]: [string, string | null]) =>
    content === null
      ? `D ${JSON.stringify(name)}\n`
      : `M 100644 inline ${JSON.stringify(name)}\ndata ${Buffer.byteLength(content)}\n${content}\n`;
  const commit = (files: Files, mark: number) =>
    `commit refs/heads/main\nmark :${mark}\ncommitter maintainer <m@example.com> 0 +0000\ndata 0\n` +
    `${Object.entries(files).map(entry).join("")}\nget-mark :${mark}\n`;
  const marks = await repo.line(["fast-import", "--quiet"], {
    input: commit(before, 1) + commit(changes, 2),
  });
  const [base = "", head = ""] = marks.split("\n");
  return { repo, base, head };
}

export async function changeOf(before: Files, changes: Files) {
  const { repo, base, head } = await commitsOf(before, changes);
  return readChange(repo, base, head);
}
