import { pathMatcher } from "../../common/path-matcher.js";
import { shorten } from "../../common/text.js";
import { blobTexts } from "../../git/objects/blobs.js";
import { listTree, type TreeEntry } from "../../git/objects/trees.js";
import type { Repository } from "../../git/repository.js";

const MOST_FILES = 200;
const MOST_BYTES = 1_000_000;
const MOST_PASSAGES = 5000;
const PASSAGE_LENGTH = 1200;

export interface DocumentPassage {
  /** Such as `docs/money.md:12`. */
  source: string;
  text: string;
}

/** The passages of the text files that the globs name, as `commit` has them. Links are not followed. */
export async function passagesAt(
  repo: Repository,
  commit: string,
  globs: string[],
): Promise<DocumentPassage[]> {
  if (globs.length === 0) return [];
  const isNamed = pathMatcher(globs);
  const files: TreeEntry[] = [];
  let bytesLeft = MOST_BYTES;
  for (const entry of await listTree(repo, commit, { sizes: true })) {
    if (files.length === MOST_FILES) break;
    if (!entry.mode.startsWith("100") || entry.size > bytesLeft || !isNamed(entry.path)) continue;
    files.push(entry);
    bytesLeft -= entry.size;
  }
  if (files.length === 0) return [];

  const contents = await blobTexts(repo, files);
  return files.flatMap(({ path }, index) => passagesOf(path, contents[index] ?? "")).slice(0, MOST_PASSAGES);
}

/** A passage ends before a heading, at the first blank line once it is half full, or when it is full. */
function passagesOf(path: string, content: string): DocumentPassage[] {
  if (content.includes("\0")) return [];
  const passages: DocumentPassage[] = [];
  let open: DocumentPassage | undefined;
  for (const [index, line] of content.split(/\r?\n/).entries()) {
    const isBlank = line.trim() === "";
    const limit = isBlank ? PASSAGE_LENGTH / 2 : PASSAGE_LENGTH;
    if (open && open.text.length + line.length < limit && !/^#{1,6} /.test(line)) {
      open.text += `\n${line}`;
    } else {
      open = isBlank ? undefined : { source: `${path}:${index + 1}`, text: shorten(line, PASSAGE_LENGTH) };
      if (open) passages.push(open);
    }
  }
  return passages;
}
