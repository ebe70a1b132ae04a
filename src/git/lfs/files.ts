import { constants, createReadStream } from "node:fs";
import { appendFile, chmod, copyFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { PermanentError } from "../../common/errors.js";
import { writablePathIn } from "../../sandbox/filesystem/paths.js";
import type { GitSource } from "../checkout/source.js";
import { withEntries } from "../objects/trees.js";
import type { Repository } from "../repository.js";
import { type Pointer, pointersIn, trackedBy } from "./pointers.js";
import { LfsStore, requireGitLfs } from "./store.js";

/** The number of bytes that git reads to tell text from binary. */
const SNIFFED_BYTES = 8000;

export type HoldsSecret = (file: string) => Promise<boolean>;

/** Lets git compare real files with their pointers. */
export function enableLfsFilter(gitDir: string): Promise<void> {
  const filter = '[filter "lfs"]\n\tprocess = git-lfs filter-process\n\trequired = true\n';
  return appendFile(join(gitDir, "config"), filter);
}

/** Puts the real files in place of the pointers, in a clone that nothing has run in yet. */
export async function checkOutLfsFiles(source: GitSource, clone: Repository, commit: string): Promise<void> {
  await requireGitLfs(source.mirror);
  const store = new LfsStore(source);
  const pointers = await pointersIn(source.mirror, commit);
  const [lost] = await store.fetch(pointers);
  if (lost)
    throw new PermanentError(
      `The LFS server does not have ${lost.path}. Push it with \`git lfs push --all\`.`,
    );
  for (const { path, oid, mode } of pointers) {
    const file = writablePathIn(clone.path, path);
    await copyFile(store.fileOf(oid), file, constants.COPYFILE_FICLONE);
    await chmod(file, mode === "100755" ? 0o755 : 0o644);
  }
  await enableLfsFilter(join(clone.path, ".git"));
  await clone.git(["update-index", "-z", "--stdin"], {
    input: pointers.map(({ path }) => `${path}\0`).join(""),
  });
}

/**
 * Uploads the objects that a capture added in `gitDir`, before any ref names them. `lost` lists pointers whose objects
 * are missing.
 */
export async function publishLfsFiles(
  source: GitSource,
  tree: string,
  gitDir: string,
  holdsSecret: HoldsSecret,
): Promise<{ tree: string; lost: string[] }> {
  const { mirror, base } = source;
  const store = new LfsStore(source);
  const known = new Map((await pointersIn(mirror, base)).map(({ path, oid }) => [path, oid]));
  const added = (await pointersIn(mirror, tree)).filter(({ path, oid }) => known.get(path) !== oid);
  for (const { oid } of added) await store.copyFrom(gitDir, oid);
  const lost = await mirror.retryOnOutage(() => store.fetch(added));
  if (lost.length > 0) return { tree, lost: lost.map(({ path }) => path) };

  const plain = await filesToKeepInGit(source, store, added, holdsSecret);
  const oids = new Set(added.filter(({ path }) => !plain.has(path)).map(({ oid }) => oid));
  await mirror.retryOnOutage(() => store.push([...oids]));
  return { tree: plain.size === 0 ? tree : await withEntries(mirror, tree, plain), lost: [] };
}

/**
 * Files to store in git instead of LFS, since a pointer would hide their content: those with a secret to redact, and
 * text that only the worker's attributes put in LFS.
 */
async function filesToKeepInGit(
  { mirror, base }: GitSource,
  store: LfsStore,
  added: Pointer[],
  holdsSecret: HoldsSecret,
): Promise<Map<string, string>> {
  const tracked = await trackedBy(mirror, base, added);
  const entries = new Map<string, string>();
  for (const { path, mode, oid } of added) {
    const file = store.fileOf(oid);
    if ((tracked.has(path) || (await isBinary(file))) && !(await holdsSecret(file))) continue;
    entries.set(path, `${mode} ${await mirror.line(["hash-object", "-w", "--no-filters", "--", file])}`);
  }
  return entries;
}

async function isBinary(file: string): Promise<boolean> {
  return (await buffer(createReadStream(file, { end: SNIFFED_BYTES - 1 }))).includes(0);
}
