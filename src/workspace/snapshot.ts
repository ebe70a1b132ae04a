import { lstat, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Checkout } from "./checkout.js";
import { GitError, PLAIN_GIT_ENV } from "./git.js";
import { enableLfsFilter, type HoldsSecret, publishLfsFiles } from "./lfs/files.js";
import type { Mirror } from "./mirror.js";
import { describeEnding, type RunUntrusted, succeeded } from "./process.js";
import type { Repository } from "./repository.js";
import { withFetchableSubmodules } from "./submodules.js";

const DEADLINE_MS = 10 * 60 * 1000;
const MAX_PACK_BYTES = 1024 ** 3;

// Git would save a nested repository as a commit id that nobody can fetch. With an entry in the index, it is an
// ordinary folder, and `add` drops that entry again. A submodule that the worker added has a file as its `.git`, and stays one.
const RECORD_TREE = `
  git read-tree "$START"
  empty=$(git hash-object --stdin < /dev/null)
  git -c core.quotePath=false ls-files --others --exclude-standard | grep '/$' | while IFS= read -r nested; do
    [ -f "$nested.git" ] || git update-index --add --replace --cacheinfo 100644 "$empty" "$nested.countersign"
  done
  git add --all
  tree=$(git write-tree)
`;

// Only what changed after the setup is laid over the start. Where both changed a file, the agent's version stands.
const UNDO_SETUP = `
  git diff-tree -r "$AFTER_SETUP" "$tree" > "$GIT_DIR/changes"
  git read-tree "$START"
  sed -E 's/^:[0-7]+ ([0-7]+) [0-9a-f]+ ([0-9a-f]+) [A-Z]/\\1 \\2/' "$GIT_DIR/changes" | git update-index --index-info
  tree=$(git write-tree)
`;

const PACK_TREE = `
  printf '%s\\n^%s\\n' "$tree" "$START^{tree}" | git pack-objects --quiet --revs --stdout > "$GIT_DIR/out.pack"
`;

/** The checkout's files cannot be turned into a commit. Whoever wrote them is at fault. */
export class SnapshotError extends Error {
  override name = "SnapshotError";
}

export interface Snapshots {
  /** Notes what the setup left behind, so that it never counts as the agent's work. */
  markSetupDone(): Promise<void>;
  /** Copies the checkout's files into the mirror, and returns their tree. `into` may be bound to a later signal. */
  take(into?: Mirror, holdsSecret?: HoldsSecret): Promise<string>;
}

/**
 * Git runs here as an untrusted process, with a git directory of its own that the agent never had. Only a pack of
 * objects comes out, and the mirror checks each of them.
 */
export async function prepareSnapshots(
  mirror: Mirror,
  checkout: Checkout,
  gitDir: string,
  run: RunUntrusted,
): Promise<Snapshots> {
  await mkdir(join(gitDir, "objects", "info"), { recursive: true });
  await mkdir(join(gitDir, "refs"));
  await writeFile(join(gitDir, "HEAD"), `${checkout.commit}\n`);
  await writeFile(join(gitDir, "objects", "info", "alternates"), `${checkout.objects}\n`);
  if (checkout.source.usesLfs) await enableLfsFilter(gitDir);
  let afterSetup = "";

  async function treeFrom(script: string, signal: AbortSignal): Promise<string> {
    const locations = { GIT_DIR: gitDir, GIT_WORK_TREE: checkout.path };
    const { ending, stdout, tail } = await run(
      {
        argv: ["sh", "-ec", `${script}\necho "$tree"`],
        cwd: checkout.path,
        home: gitDir,
        env: { ...PLAIN_GIT_ENV, ...locations, START: checkout.commit, AFTER_SETUP: afterSetup },
        writable: [checkout.path],
        readable: [checkout.objects],
        deadlineMs: DEADLINE_MS,
      },
      signal,
    );
    const tree = stdout.trim();
    if (succeeded(ending) && /^[0-9a-f]{40,64}$/.test(tree)) return tree;
    throw new SnapshotError(`git ${describeEnding(ending)}:\n${tail}`);
  }

  return {
    markSetupDone: async () => {
      afterSetup = await treeFrom(RECORD_TREE, mirror.signal);
    },
    take: async (into = mirror, holdsSecret = () => Promise.resolve(false)) => {
      const tree = await treeFrom(RECORD_TREE + (afterSetup ? UNDO_SETUP : "") + PACK_TREE, into.signal);
      await importPack(into, join(gitDir, "out.pack"));
      return shareable(into, checkout, tree, gitDir, holdsSecret);
    },
  };
}

/** A tree that names no submodule commit and no LFS object that exists only on this machine. */
async function shareable(
  mirror: Mirror,
  checkout: Checkout,
  taken: string,
  gitDir: string,
  holdsSecret: HoldsSecret,
): Promise<string> {
  const source = { ...checkout.source, mirror };
  const fetchable = await withFetchableSubmodules(source, taken, checkout.commit);
  if (!source.usesLfs) return fetchable;
  const { tree, lost } = await publishLfsFiles(source, fetchable, gitDir, holdsSecret);
  if (lost.length === 0) return tree;
  throw new SnapshotError(
    `These are LFS pointers to objects that do not exist: ${lost.slice(0, 20).join(", ")}`,
  );
}

async function importPack(mirror: Repository, file: string): Promise<void> {
  const stats = await lstat(file);
  if (!stats.isFile() || stats.size > MAX_PACK_BYTES) {
    throw new SnapshotError("The changed files come to more than 1 GiB.");
  }
  try {
    await mirror.git(["unpack-objects", "-q", "--strict"], { input: { file } });
  } catch (error) {
    const malformed = error instanceof GitError && error.message.includes("fsck error");
    throw malformed ? new SnapshotError(error.message, { cause: error }) : error;
  }
}
