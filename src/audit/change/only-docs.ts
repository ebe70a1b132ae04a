import { posix } from "node:path";
import type { Change, ChangedFile } from "./change.js";
import { roleOf } from "./roles.js";

const MOST_FILES = 500;
const MOST_MANIFESTS = 50;
/** Elsewhere, a Markdown file may be a template or a prompt that the product loads. */
const DOC_PLACE =
  /^[^/]+$|^(?:docs?|documentation|\.github|\.changeset)\/|(?:^|\/)(?:README|CHANGELOG|CONTRIBUTING)[^/]*$/i;
/** MDX is compiled, and pytest collects `test*.txt` as a doctest. */
const RUNS_AS_CODE = /\.mdx$|(?:^|\/)test[^/]*\.(?:txt|rst)$/;
/** Tools that run the examples in documents, without naming each document. */
const DOC_RUNNERS =
  "doctest-glob,doctest_glob,doctest-rst,doctest_plus,-b doctest,Sybil,markdown-docs,markdown-doctest,mktestdocs,--codeblocks,phmdoctest,mdbook test".split(
    ",",
  );
/** These name documents without feeding them to a test. */
const NEVER_READS =
  /^\.github\/|(?:^|\/)(?:\.(?:\w*ignore|gitattributes|editorconfig)|MANIFEST\.in|CODEOWNERS)$/;
/** A manifest's list of what to publish. */
const PACKAGING =
  /^[ \t]{0,40}"?(?:readme|files|include|exclude|license[\w-]{0,9})"? ?[=:] ?(?:\[[^\]]{0,5000}|.*)/gm;

/** Whether the change is only to documents that no code, config or test command refers to. False when in doubt. */
export async function isOnlyUnreadDocs(change: Change, commands: string[]): Promise<boolean> {
  const { files } = change;
  if (files.length > MOST_FILES || !files.every(isDocument)) return false;
  const references = [...new Set([...DOC_RUNNERS, ...files.flatMap(({ path }) => referencesTo(path))])];
  const refers = (text: string): boolean => references.some((reference) => text.includes(reference));
  if (commands.some((command) => refers(command) || /\bdoc(?:s|test)?\b/.test(command))) return false;

  const readers = (await change.search("head", references)).filter(
    (path) => !["doc", "lockfile"].includes(roleOf(path)) && !NEVER_READS.test(path),
  );
  if (readers.length > MOST_MANIFESTS || readers.some((path) => roleOf(path) !== "manifest")) return false;
  for (const path of readers) {
    const text = await change.read("head", path);
    if (!text || refers(text.replace(PACKAGING, ""))) return false;
  }
  return true;
}

function isDocument({ path, type }: ChangedFile): boolean {
  const isPlain = type === "file" && !path.includes("\n") && !RUNS_AS_CODE.test(path);
  return isPlain && roleOf(path) === "doc" && DOC_PLACE.test(path);
}

/** How code may spell a file: by its name, by its extension in a pattern, or by one of its folders. */
function referencesTo(path: string): string[] {
  const { base, name, ext, dir } = posix.parse(path);
  const folders = dir.split("/").filter(Boolean);
  return [
    base,
    ...(ext ? ["*", "}", "\\", '"', "'"].map((before) => before + ext) : []),
    ...['"', "'", "`"].flatMap((quote) => [
      quote + name + quote,
      ...folders.flatMap((folder) => [quote + folder + quote, `${quote}${folder}/`, `/${folder}${quote}`]),
    ]),
    ...folders.flatMap((folder) => [`./${folder}`, `${folder}/*`]),
  ];
}
