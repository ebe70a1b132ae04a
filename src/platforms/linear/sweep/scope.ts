import type { Api } from "../api.js";
import type { User } from "../operations.js";
import type { People } from "../people.js";
import type { Page } from "./operations.js";

/** What one sweep works with. Times are epoch milliseconds. */
export interface Scope {
  api: Api;
  bot: User;
  people: People;
  /** The time of the first sweep. Nothing older is ever reported. */
  first: number;
  since: number;
  signal: AbortSignal;
}

/** Reads a list to its end, or until its last row is the last one needed. */
export async function readPages<Node>(
  next: (after: string | null) => Promise<Page<Node>>,
  isEnough: (last: Node) => boolean = () => false,
): Promise<Node[]> {
  const all: Node[] = [];
  let after: string | null = null;
  do {
    const { nodes, pageInfo }: Page<Node> = await next(after);
    all.push(...nodes);
    const last = nodes.at(-1);
    after = pageInfo.hasNextPage && last !== undefined && !isEnough(last) ? pageInfo.endCursor : null;
  } while (after !== null);
  return all;
}
