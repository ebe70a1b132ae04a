import { posix } from "node:path";
import { withEntries } from "../../git/objects/trees.js";
import type { ChangedFile } from "../change/change.js";
import { roleOf } from "../change/roles.js";
import { groupBy } from "../collections.js";
import type { AuditContext } from "../context.js";

const MOST_WITH_SAME_NAME = 200;
const MOST_MOVES = 50;

/** Copies moved source files back to their old paths, where the base's harness looks for them. */
export async function withSourceWhereItWas({ subject, change }: AuditContext, tree: string): Promise<string> {
  const sources = change.files.filter(({ path }) => roleOf(path) === "source");
  const added = sources.filter(({ status }) => status === "added");
  const deleted = sources.filter(({ status }) => status === "deleted");
  const moves = movesOf(deleted, added);
  if (moves.length === 0) return tree;
  const taken = new Set(await change.paths("head"));
  const copies = new Map<string, string>();
  for (const { from, to } of moves) {
    for (const { path, identity } of added.filter((file) => file.path.startsWith(to))) {
      const old = from + path.slice(to.length);
      if (!taken.has(old) && !copies.has(old) && roleOf(old) === "source") copies.set(old, identity);
    }
  }
  return withEntries(subject.repo, tree, copies);
}

interface Move {
  /** Each is empty or ends in a slash. */
  from: string;
  to: string;
}

/** Pairs each deleted file with the added one that shares the longest path suffix. The deepest folders come first. */
function movesOf(deleted: ChangedFile[], added: ChangedFile[]): Move[] {
  const byName = groupBy(added, ({ path }) => posix.basename(path));
  const moves = deleted.flatMap(({ path }) =>
    (byName.get(posix.basename(path)) ?? [])
      .slice(0, MOST_WITH_SAME_NAME)
      .map((file) => moveBetween(path, file.path))
      .toSorted((a, b) => a.from.length - b.from.length)
      .slice(0, 1),
  );
  return [...new Map(moves.map((move) => [`${move.from}\0${move.to}`, move])).values()]
    .toSorted((a, b) => b.to.length - a.to.length)
    .slice(0, MOST_MOVES);
}

function moveBetween(before: string, after: string): Move {
  const [from, to] = [before.split("/"), after.split("/")];
  while (from.length > 0 && from.at(-1) === to.at(-1)) {
    from.pop();
    to.pop();
  }
  const folderOf = (parts: string[]): string => parts.map((part) => `${part}/`).join("");
  return { from: folderOf(from), to: folderOf(to) };
}
