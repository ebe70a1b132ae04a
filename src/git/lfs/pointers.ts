import { nulSeparated } from "../git.js";
import { blobTexts } from "../objects/blobs.js";
import { listTree, type TreeEntry, withIndexOf } from "../objects/trees.js";
import type { Repository } from "../repository.js";

const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize [1-9]\d*\n$/;
const MAX_POINTER_BYTES = 200;

export interface Pointer extends TreeEntry {
  oid: string;
}

export async function pointersIn(repo: Repository, tree: string): Promise<Pointer[]> {
  const small = (await listTree(repo, tree, { sizes: true })).filter(
    ({ mode, size }) => mode.startsWith("100") && size <= MAX_POINTER_BYTES,
  );
  const tracked = await trackedBy(repo, tree, small);
  const candidates = small.filter(({ path }) => tracked.has(path));
  const contents = await blobTexts(repo, candidates);
  return candidates.flatMap((entry, index) => {
    const oid = POINTER.exec(contents[index] ?? "")?.[1];
    return oid ? [{ ...entry, oid }] : [];
  });
}

/** The paths among `files` that LFS tracks, going by the attributes in `tree`. */
export async function trackedBy(repo: Repository, tree: string, files: TreeEntry[]): Promise<Set<string>> {
  const input = files.map(({ path }) => `${path}\0`).join("");
  const { stdout } = await withIndexOf(repo, tree, (env) =>
    repo.git(["check-attr", "--cached", "--stdin", "-z", "filter"], { env, input }),
  );
  const fields = nulSeparated(stdout);
  return new Set(fields.filter((_, index) => index % 3 === 0 && fields[index + 2] === "lfs"));
}
