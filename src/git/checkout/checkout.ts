import { cp, mkdir, rename, rmdir, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { allFinished } from "../../common/all-finished.js";
import { PermanentError } from "../../common/errors.js";
import { writablePathIn } from "../../sandbox/filesystem/paths.js";
import { PLAIN_GIT_ENV } from "../git.js";
import { checkOutLfsFiles } from "../lfs/files.js";
import type { Mirror } from "../mirror/mirror.js";
import { Repository } from "../repository.js";
import { type GitSource, sourceAt } from "./source.js";
import { fetchCommit, type Submodule, submodulesOf } from "./submodules.js";

/** A working tree for untrusted processes. Once one has run there, the service treats all of it as hostile. */
export interface Checkout {
  path: string;
  home: string;
  /** The mirror's objects, which the checkout borrows and must be able to read. */
  objects: string;
  commit: string;
  source: GitSource;
  /** Includes nested submodules. Paths are absolute. */
  submodules: Submodule[];
  mirror: Mirror;
  options: CheckoutOptions;
  /**
   * Makes sure that the checkout and its home hold the files that `fill` adds. Equal ids mean equal files, so `fill`
   * must reject if it fails. A reused checkout skips `fill` if it has an intact copy and nothing has run here yet.
   */
  ensureLayer(id: string, fill: () => Promise<void>): Promise<void>;
}

export interface CheckoutOptions {
  commit: string;
  branch: string;
  /** The base commit. Submodule and LFS URLs are read only from this commit. */
  base: string;
  /** Pins this branch at the base, for tools that compare with it. */
  baseBranch?: string;
  /** A persistent home to use instead of a new one. */
  home?: string;
  /** When false, a symbolic link becomes a plain file that names its target. */
  symlinks?: boolean;
}

/** Passed when `checkout/` already exists, and holds only unchanged files of an earlier checkout. */
export interface KeptFiles {
  /** A copy of that checkout's index, made before anything ran there. */
  index: string;
  /** Compares each file's content with the index, and not only its `lstat`. */
  rehash?: boolean;
}

/** Makes `checkout/` and `home/` in a directory that does not exist yet, unless files are `kept`. */
export async function createCheckout(
  mirror: Mirror,
  directory: string,
  options: CheckoutOptions,
  kept?: KeptFiles,
): Promise<Checkout> {
  const { commit, branch, base, baseBranch, home = join(directory, "home"), symlinks = true } = options;
  const path = join(directory, "checkout");
  await mkdir(home, { recursive: true });
  const settings = [
    `user.name=${PLAIN_GIT_ENV.GIT_AUTHOR_NAME}`,
    `user.email=${PLAIN_GIT_ENV.GIT_AUTHOR_EMAIL}`,
    `core.symlinks=${symlinks}`,
  ].flatMap((setting) => ["--config", setting]);
  // Git clones only into an empty folder.
  const target = kept ? join(directory, "clone") : path;
  const [source] = await allFinished(
    sourceAt(mirror, mirror.remote, base),
    mirror.git(["clone", "--quiet", "--shared", "--no-checkout", "--template=", ...settings, ".", target]),
  );
  const clone = new Repository(path, mirror.signal);
  if (kept) await adoptFiles(clone, target, kept);
  await clone.git(["checkout", "--quiet", "--force", "-B", branch, commit]);
  if (baseBranch) {
    const input = ["heads", "remotes/origin"]
      .map((kind) => `update refs/${kind}/${baseBranch} ${base}\n`)
      .join("");
    await clone.git(["update-ref", "--stdin"], { input });
  }
  const submodules = await addLfsAndSubmodules(source, clone, commit, symlinks);
  return {
    path,
    home,
    objects: join(mirror.path, "objects"),
    commit,
    source,
    mirror,
    submodules,
    options,
    ensureLayer: (_id, fill) => fill(),
  };
}

/** Gives kept files the git directory of a new clone, and their index. */
async function adoptFiles(checkout: Repository, clone: string, kept: KeptFiles): Promise<void> {
  const index = join(checkout.path, ".git", "index");
  await rename(join(clone, ".git"), join(checkout.path, ".git"));
  await rmdir(clone);
  await copyIndex(kept.index, index);
  if (!kept.rehash) return;
  // Git hashes each file that is newer than the index. A refresh does that once, where `checkout` does it twice.
  await utimes(index, 1, 1);
  await checkout.git(["update-index", "-q", "--refresh"]);
}

/** Keeps the index's mtime, by which git knows which files could have changed within the same clock tick. */
export function copyIndex(from: string, to: string): Promise<void> {
  return cp(from, to, { preserveTimestamps: true });
}

/** Adds what a clone lacks: its LFS files and its submodules, and theirs. */
async function addLfsAndSubmodules(
  source: GitSource,
  clone: Repository,
  commit: string,
  symlinks: boolean,
): Promise<Submodule[]> {
  const { mirror } = source;
  if (source.usesLfs) await checkOutLfsFiles(source, clone, commit);
  const all: Submodule[] = [];
  for (const submodule of await submodulesOf(source, commit)) {
    const inner = new Repository(writablePathIn(clone.path, submodule.path), mirror.signal);
    await checkOutSubmodule(mirror, submodule, inner, symlinks);
    const innerSource = await sourceAt(mirror, submodule.remote, submodule.base);
    all.push(
      { ...submodule, path: inner.path },
      ...(await addLfsAndSubmodules(innerSource, inner, submodule.commit, symlinks)),
    );
  }
  // Tools such as `git submodule foreach` skip those that are not marked as in use.
  if (all.length > 0) await clone.git(["config", "submodule.active", "."]);
  return all;
}

async function checkOutSubmodule(
  mirror: Mirror,
  { path, remote, base, commit }: Submodule,
  clone: Repository,
  symlinks: boolean,
): Promise<void> {
  for (const wanted of new Set([base, commit])) {
    if (await fetchCommit(mirror, remote, wanted)) continue;
    throw new PermanentError(
      `The submodule ${path} is at ${wanted}, which its remote does not have. Push that commit.`,
    );
  }
  await clone.git(["init", "--quiet", "--template="]);
  await writeFile(join(clone.path, ".git/objects/info/alternates"), `${join(mirror.path, "objects")}\n`);
  await clone.git(["config", "core.symlinks", `${symlinks}`]);
  await clone.git(["checkout", "--quiet", "--force", "--detach", commit]);
}
