import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { listTree, withEntries, withFiles } from "../../git/objects/trees.js";
import type { Repository } from "../../git/repository.js";
import { createScan } from "../../secrets/scan.js";
import { MARKER } from "../../secrets/secret.js";
import { blobOf, type Change, type ChangedFile, changeFrom } from "../change/change.js";
import { readPatch } from "../change/patch.js";
import { groupBy } from "../collections.js";
import { type FileSecret, notOnBase, secretsIn, secretsInNames } from "./added.js";
import { separateTestKeys } from "./test-keys.js";
import { windowsOfFiles } from "./windows.js";

/** Each edit costs a pass over the file. A file with more secrets than this is replaced whole. */
const MOST_EDITS = 200;

/**
 * The same tree, with a marker for each secret that none of the `since` commits holds. Keys in test data stay, for a
 * person to approve. `values` includes those keys.
 */
export async function blankAddedSecrets(
  repo: Repository,
  since: string[],
  tree: string,
  known: string[],
): Promise<{ tree: string; values: string[] }> {
  const [first = await repo.line(["mktree"]), ...others] = new Set(since);
  const changeSince = async (base: string): Promise<Change> =>
    changeFrom(repo, { base, head: tree, files: (await readPatch(repo, base, tree)).files });
  const change = await changeSince(first);
  const scan = createScan(known);
  const found = [secretsInNames(change, scan)];
  for await (const window of windowsOfFiles(change.repo, change.files)) found.push(secretsIn(window, scan));
  let secrets = await notOnBase(change, found.flat());
  for (const commit of others) {
    if (secrets.length > 0) secrets = await notOnBase(await changeSince(commit), secrets);
  }
  const values = [...new Set(secrets.map(({ value }) => value))];
  const { refused } = separateTestKeys(secrets);
  if (refused.length === 0) return { tree, values };
  if (refused.some(({ file }) => file.path.includes("\uFFFD")))
    throw new Error("A file whose name is not UTF-8 holds a secret and cannot be blanked. Remove the file.");

  const inText = byFile(refused.filter(({ line }) => line !== null));
  const inName = byFile(refused.filter(({ line }) => line === null));
  const blanked = new Map<string, string>();
  for (const [file, own] of inText)
    blanked.set(file.path, blank(file, (await change.read("head", file.path)) ?? "", own));
  const rewritten = await withFiles(repo, tree, Object.fromEntries(blanked));
  const clean = await renamed(repo, rewritten, inName);

  const tainted = [...inText.keys()].map(blobOf);
  for (const root of [tree, rewritten]) tainted.push(...(await foldersNaming(repo, root, inName)));
  for (const id of new Set(tainted)) await deleteObject(repo, id);
  return { tree: clean, values };
}

type ValuesByFile = Map<ChangedFile, string[]>;

function byFile(secrets: FileSecret[]): ValuesByFile {
  const groups = [...groupBy(secrets, ({ file }) => file)];
  return new Map(groups.map(([file, own]) => [file, own.map(({ value }) => value)]));
}

async function renamed(repo: Repository, tree: string, inName: ValuesByFile): Promise<string> {
  if (inName.size === 0) return tree;
  const present = new Map((await listTree(repo, tree)).map(({ path, mode, id }) => [path, `${mode} ${id}`]));
  const entries = new Map<string, string | null>();
  for (const [{ path }, values] of inName)
    entries.set(path, null).set(withMarkers(path, values), present.get(path) ?? null);
  return withEntries(repo, tree, entries);
}

/** The ids of the folders in which a name with a secret begins. */
async function foldersNaming(repo: Repository, tree: string, inName: ValuesByFile): Promise<string[]> {
  const folders = [...inName].flatMap(([{ path }, values]) =>
    values.map((value) => path.slice(0, path.lastIndexOf("/", path.indexOf(value)) + 1)),
  );
  const ids: string[] = [];
  for (const folder of new Set(folders)) ids.push(await repo.line(["rev-parse", `${tree}:${folder}`]));
  return ids;
}

/** Every later run can read the mirror's objects, so an unreferenced object that held a secret is deleted. */
async function deleteObject(repo: Repository, id: string): Promise<void> {
  if ((await repo.line(["log", "--all", "-1", "-t", "--format=%H", `--find-object=${id}`])) !== "") return;
  await rm(join(repo.path, "objects", id.slice(0, 2), id.slice(2)), { force: true });
}

function blank(file: ChangedFile, content: string, values: string[]): string {
  // Decoding may have dropped a byte order mark. A file that was too large to read is replaced whole.
  const text = [content, `\uFEFF${content}`].find((candidate) => isExactly(file, candidate));
  if (text === undefined || text.includes("\0") || values.length > MOST_EDITS) return `${MARKER}\n`;
  return withMarkers(text, values);
}

function withMarkers(text: string, values: string[]): string {
  // The longest goes first, since it may hold a shorter one.
  return values
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, MARKER), text);
}

/** Whether writing this text gives exactly the file's bytes back. */
function isExactly(file: ChangedFile, text: string): boolean {
  const id = blobOf(file);
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${Buffer.byteLength(text)}\0${text}`).digest("hex") === id;
}
