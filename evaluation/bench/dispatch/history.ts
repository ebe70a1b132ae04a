import { createHash } from "node:crypto";
import { execa } from "execa";
import { type GitRemote, importedCommit } from "../../../test/stand-ins/git-remote.js";

const COMMITS = 1000;
const FILES = 500;
const LINES = 100;

/** Grows a remote of one commit and one file to 1,000 commits and 500 files of 4 KB. */
export async function growHistory(remote: GitRemote): Promise<void> {
  const commits = Array.from({ length: COMMITS - 1 }, (_, commit) => {
    const file = commit % (FILES - 1);
    return importedCommit({ [`src/part-${file % 25}/file-${file}.js`]: sourceOf(commit) }, commit + 1);
  });
  const input = `reset refs/heads/main\nfrom ${await remote.git("rev-parse", "main")}\n${commits.join("")}`;
  await execa("git", ["fast-import", "--quiet"], { cwd: remote.path, input });
}

export function sourceOf(commit: number, lines = LINES): string {
  return Array.from({ length: lines }, (_, line) => {
    const value = createHash("sha256").update(`${commit}:${line}`).digest("hex").slice(0, 12);
    return `export const value${line} = "${value}";\n`;
  }).join("");
}
