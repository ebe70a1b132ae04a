import { nulSeparated } from "../workspace/git.js";
import type { Repository } from "../workspace/repository.js";

export interface Line {
  /** Counted from 1: in the changed file for an added line, in the base's for a removed one. */
  number: number;
  text: string;
}

export interface Hunk {
  /** As a diff shows it, from its `@@` line on. */
  text: string;
  added: Line[];
  removed: Line[];
}

export interface ChangedFile {
  path: string;
  /** A rename is a deletion and an addition. */
  status: "added" | "modified" | "deleted";
  /** What it is after the change, or was before a deletion. */
  type: "file" | "symlink" | "submodule";
  /** Its new mode and object id, which together stand for its whole content. */
  identity: string;
  /** Binary, or too large to diff. It has no hunks. */
  opaque: boolean;
  hunks: Hunk[];
}

export type Side = "base" | "head";

/** The whole difference between two trees, read from git's objects so that no attribute can hide any of it. */
export interface Change {
  files: ChangedFile[];
  /** Null where that side has no such file. */
  read(side: Side, path: string): Promise<string | null>;
  /** Every file of that side. */
  paths(side: Side): Promise<string[]>;
  /** The text files of that side that hold any of these one-line strings. */
  search(side: Side, strings: string[]): Promise<string[]>;
}

const LARGEST_DIFFED_FILE = "2m";
const TYPES: Record<string, ChangedFile["type"]> = { "120000": "symlink", "160000": "submodule" };

/** `base` and `head` are commits or trees. */
export async function readChange(repo: Repository, base: string, head: string): Promise<Change> {
  const revisions = { base, head };
  const listings: Partial<Record<Side, Promise<Map<string, string>>>> = {};
  const contents = new Map<string, Promise<string>>();
  const blobsOf = (side: Side): Promise<Map<string, string>> =>
    (listings[side] ??= listBlobs(repo, revisions[side]));

  return {
    files: await changedFiles(repo, base, head),
    paths: async (side) => [...(await blobsOf(side)).keys()],
    async read(side, path) {
      const blob = (await blobsOf(side)).get(path);
      if (blob === undefined) return null;
      const content = contents.get(blob) ?? repo.git(["cat-file", "blob", blob]).then(({ stdout }) => stdout);
      contents.set(blob, content);
      return content;
    },
    async search(side, strings) {
      const input = strings.filter((text) => text !== "" && !/[\n\0]/.test(text)).join("\n");
      if (input === "") return [];
      const args = ["grep", "-z", "-l", "-I", "-F", "-f", "-", revisions[side]];
      const { stdout } = await repo.git(args, { input, expect: [1] });
      return nulSeparated(stdout).map((found) => found.slice(revisions[side].length + 1));
    },
  };
}

/** The diff as a person would want to read it, with renames folded. */
export async function unifiedDiff(
  repo: Repository,
  base: string,
  head: string,
  paths: string[] = [],
): Promise<string> {
  return diffTree(repo, ["--patch", "--find-renames", base, head, "--", ...paths]);
}

async function diffTree(repo: Repository, args: string[]): Promise<string> {
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.bigFileThreshold",
    GIT_CONFIG_VALUE_0: LARGEST_DIFFED_FILE,
  };
  return (await repo.git(["diff-tree", "-r", ...args], { env })).stdout;
}

async function listBlobs(repo: Repository, revision: string): Promise<Map<string, string>> {
  const entries = nulSeparated((await repo.git(["ls-tree", "-r", "-z", revision])).stdout);
  return new Map(
    entries.flatMap((entry) => {
      const [, blob, path] = /^\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
      return blob && path ? [[path, blob] as const] : [];
    }),
  );
}

/** Paths come from the raw listing, which never quotes them. The patch has its sections in the same order. */
async function changedFiles(repo: Repository, base: string, head: string): Promise<ChangedFile[]> {
  const output = await diffTree(repo, ["--no-renames", "--raw", "-z", "--patch", base, head]);
  // No field of the listing is empty, so the first empty one is where the patch begins.
  const end = output.indexOf("\0\0") + 1;
  const fields = nulSeparated(output.slice(0, end));
  const patch = output.slice(end + 1);
  const sections = `\n${patch}`.split("\ndiff --git ").slice(1);
  const files: ChangedFile[] = [];
  for (let field = 0, section = 0; field < fields.length; field += 2) {
    const [oldMode = "", newMode = "", , blob, letter] = (fields[field] ?? "").slice(1).split(" ");
    // A file that changes its type is shown as a deletion and then an addition.
    const own = sections.slice(section, (section += letter === "T" ? 2 : 1));
    files.push({
      path: fields[field + 1] ?? "",
      status: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified",
      type: TYPES[letter === "D" ? oldMode : newMode] ?? "file",
      identity: `${newMode} ${blob}`,
      opaque: own.some((text) => text.includes("\nBinary files ")),
      hunks: own.flatMap((text) => text.split("\n@@ ").slice(1)).map((text) => parseHunk(`@@ ${text}`)),
    });
  }
  return files;
}

function parseHunk(source: string): Hunk {
  const text = source.replace(/\n$/, "");
  const [header = "", ...lines] = text.split("\n");
  let [before = 0, after = 0] = (/^@@ -(\d+)\S* \+(\d+)/.exec(header) ?? []).slice(1).map(Number);
  const hunk: Hunk = { text, added: [], removed: [] };
  for (const line of lines) {
    if (line.startsWith("+")) hunk.added.push({ number: after, text: line.slice(1) });
    if (line.startsWith("-")) hunk.removed.push({ number: before, text: line.slice(1) });
    if (/^[ +]/.test(line)) after += 1;
    if (/^[ -]/.test(line)) before += 1;
  }
  return hunk;
}
