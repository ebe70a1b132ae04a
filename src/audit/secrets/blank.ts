import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "../../workspace/repository.js";
import { withFiles } from "../../workspace/trees.js";
import { blobOf, type Change, type ChangedFile, changeFrom } from "../change.js";
import { readPatch } from "../patch.js";
import { type FileSecret, notOnBase, secretsIn } from "./added.js";
import { writtenBy } from "./passages.js";
import { createScan } from "../../secrets/scan.js";
import { MARKER } from "../../secrets/secret.js";

/** Each one costs a pass over the file, and a file with more is a list of secrets. */
const MOST_EDITS = 200;

/** The same tree, with a marker for each secret that none of the `since` commits holds. */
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
  const found: FileSecret[][] = [];
  for await (const passage of writtenBy(change)) found.push(secretsIn(passage, scan));
  let secrets = await notOnBase(change, found.flat());
  for (const commit of others) {
    if (secrets.length > 0) secrets = await notOnBase(await changeSince(commit), secrets);
  }
  if (secrets.length === 0) return { tree, values: [] };

  const blanked: [path: string, content: string][] = [];
  for (const file of new Set(secrets.map((secret) => secret.file))) {
    if (file.path.includes("\uFFFD")) {
      throw new Error(
        "A file whose name is not UTF-8 holds a secret and cannot be blanked. Remove the file.",
      );
    }
    const values = secrets.filter((secret) => secret.file === file).map(({ value }) => value);
    blanked.push([file.path, blank(file, (await change.read("head", file.path)) ?? "", values)]);
  }
  const clean = await withFiles(repo, tree, Object.fromEntries(blanked));
  for (const file of new Set(secrets.map((secret) => secret.file))) await forget(repo, file);
  return { tree: clean, values: [...new Set(secrets.map(({ value }) => value))] };
}

/** Every later run can read the mirror's objects, so the file as it was must not stay among them. */
async function forget(repo: Repository, file: ChangedFile): Promise<void> {
  const id = blobOf(file);
  if ((await repo.line(["log", "--all", "-1", "--format=%H", `--find-object=${id}`])) !== "") return;
  await rm(join(repo.path, "objects", id.slice(0, 2), id.slice(2)), { force: true });
}

function blank(file: ChangedFile, content: string, values: string[]): string {
  // Decoding may have dropped a byte order mark. A file that was too large to read is replaced whole.
  const text = [content, `\uFEFF${content}`].find((candidate) => isExactly(file, candidate));
  if (text === undefined || text.includes("\0") || values.length > MOST_EDITS) return `${MARKER}\n`;
  // The longest goes first, since it may hold a shorter one.
  return values
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, MARKER), text);
}

/** Whether writing this text gives the file's very bytes back. */
function isExactly(file: ChangedFile, text: string): boolean {
  const id = blobOf(file);
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${Buffer.byteLength(text)}\0${text}`).digest("hex") === id;
}
