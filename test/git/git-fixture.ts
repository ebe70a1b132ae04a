import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { nulSeparated } from "../../src/git/git.js";
import { mirrorsIn } from "../../src/git/mirror/mirror.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { createRemote, type Files } from "../stand-ins/git-remote.js";

export const BRANCH = "countersign/12-totals";

/** A remote with these files on `main`, and a mirror of it, until the test ends. */
export async function mirrored(files: Files) {
  const root = await mkdtemp(join(tmpdir(), "cs-git-"));
  onTestFinished(() => removeTree(root));
  const remote = await createRemote(join(root, "remote.git"), files);
  const open = mirrorsIn(join(root, "mirrors"));
  const mirror = await open("acme/api", { url: remote.path }, new AbortController().signal);
  return {
    root,
    remote,
    mirror,
    fetch: () => mirror.fetch("dispatch", { baseBranch: "main", branch: BRANCH }),
    read: async (tree: string, path: string) =>
      (await mirror.git(["cat-file", "blob", `${tree}:${path}`])).stdout,
    /** The new mode of each path that differs, or "deleted". */
    changes: async (from: string, to: string) => {
      const fields = nulSeparated((await mirror.git(["diff-tree", "-r", "-z", from, to])).stdout);
      const paths = fields.filter((_, index) => index % 2 === 1);
      const modeOf = (index: number) => fields[index * 2]!.split(" ")[1]!.replace("000000", "deleted");
      return Object.fromEntries(paths.map((path, index) => [path, modeOf(index)]));
    },
  };
}
