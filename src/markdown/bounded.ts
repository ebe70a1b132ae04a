import { isNativeError } from "node:util/types";
import { runInNewContext } from "node:vm";
import type { Nodes, Root } from "mdast";
import { parseMarkdown } from "./syntax.js";

// Some Markdown takes minutes to parse or to write, so the service parses none except through this file.

export const PARSE_LIMIT_MS = 3000;
/** The limit for a second try, after a timeout caused by a busy machine. */
const SECOND_TRY_MS = 15_000;
const DEEP_LINE = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){32}/m;
const MAX_DEPTH = 100;
const BRIEF = { length: 300, marks: 8 };
const MARK = /[\n*_~`[\]<>|&\\@#]/g;

/** A brief text takes less time to parse than to send to a thread. */
export function isBrief(source: string): boolean {
  return source.length <= BRIEF.length && marksIn(source) <= BRIEF.marks;
}

export function marksIn(source: string): number {
  return source.match(MARK)?.length ?? 0;
}

/**
 * Parses the text and passes its tree to `use`. Null if the text is nested too deeply, or if time or stack runs out.
 * `ignored` names the micromark constructs to read as plain text.
 */
export function withTree<Result>(
  source: string,
  use: (tree: Root) => Result,
  ignored: string[] = [],
): Result | null {
  let result: Result | null = null;
  const work = (): void => {
    if (DEEP_LINE.test(source)) return;
    const tree = parseMarkdown(source, ignored);
    if (!isDeeperThan(MAX_DEPTH, tree)) result = use(tree);
  };
  if (isBrief(source)) {
    work();
    return result;
  }
  const before = process.cpuUsage();
  if (finishes(work, PARSE_LIMIT_MS)) return result;
  // The limit is wall-clock time, so try again if the parse got little CPU.
  const usedMs = process.cpuUsage(before).user / 1000;
  if (usedMs < PARSE_LIMIT_MS / 2) finishes(work, SECOND_TRY_MS);
  return result;
}

/** `vm` is used for its timeout, which stops synchronous code without ending the thread. */
function finishes(work: () => void, timeout: number): boolean {
  try {
    runInNewContext("work()", { work }, { timeout });
    return true;
  } catch (error) {
    if (!isOverrun(error)) throw error;
    return false;
  }
}

export function isDeeperThan(depth: number, node: Nodes): boolean {
  return depth < 0 || ("children" in node && node.children.some((child) => isDeeperThan(depth - 1, child)));
}

/** The timeout's error comes from the other context, and so is no instance of this one's `Error`. */
function isOverrun(error: unknown): boolean {
  if (error instanceof RangeError) return true;
  return isNativeError(error) && "code" in error && error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
}
