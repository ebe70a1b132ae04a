import { runInNewContext } from "node:vm";
import type { Nodes } from "mdast";
import { z } from "zod";

// Some Markdown takes minutes to parse or to write, and would hold up the whole process meanwhile.

/** The parser's time grows with the square of the markup in a passage. This allows 3,000 marks in one. */
const MAX_PARSING_COST = 3000 ** 2;
const MARK = /[\n*_~`[\]<>|&\\@#]/g;
const DEEP_LINE = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){16}/m;
const MAX_DEPTH = 32;
const BUDGET_MS = 2000;
const BRIEF = { length: 300, marks: 8 };

const overrunSchema = z.union([
  z.instanceof(RangeError),
  z.object({ code: z.literal("ERR_SCRIPT_EXECUTION_TIMEOUT") }),
]);

/** Such a text takes less time than setting the budget's timer would. */
export function isBrief(source: string): boolean {
  return source.length <= BRIEF.length && (source.match(MARK)?.length ?? 0) <= BRIEF.marks;
}

/** Spots the common cases without spending the budget on them. */
export function isTooIntricate(source: string): boolean {
  const costs = source.split("\n\n").map((passage) => (passage.match(MARK)?.length ?? 0) ** 2);
  return DEEP_LINE.test(source) || costs.reduce((sum, cost) => sum + cost, 0) > MAX_PARSING_COST;
}

export function isTooDeep(node: Nodes, depth = 0): boolean {
  if (depth > MAX_DEPTH) return true;
  return "children" in node && node.children.some((child) => isTooDeep(child, depth + 1));
}

/** Undefined if `work` runs out of time or stack. `vm` is here for its timeout, which stops synchronous code. */
export function withinBudget(work: () => string | undefined): string | undefined {
  try {
    const result: unknown = runInNewContext("work()", { work }, { timeout: BUDGET_MS });
    return typeof result === "string" ? result : undefined;
  } catch (error) {
    if (overrunSchema.safeParse(error).success) return undefined;
    throw error;
  }
}
