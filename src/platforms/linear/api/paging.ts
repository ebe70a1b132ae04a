import { z } from "zod";

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const pageInfoSchema = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });

interface Connection<Node> {
  nodes: Node[];
  pageInfo: z.infer<typeof pageInfoSchema>;
}

export function pageOf<Node>(node: z.ZodType<Node>): z.ZodType<Connection<Node>> {
  return z.object({ nodes: z.array(node), pageInfo: pageInfoSchema });
}

/** Reads a list to its end, or until `isEnough` accepts a page's last row. Pages count from 1. */
export async function readPages<Node>(
  readPage: (after: string | null, page: number) => Promise<Connection<Node>>,
  isEnough: (last: Node, page: number) => boolean = () => false,
): Promise<Node[]> {
  const all: Node[] = [];
  let after: string | null = null;
  for (let page = 1; page === 1 || after !== null; page++) {
    const { nodes, pageInfo }: Connection<Node> = await readPage(after, page);
    all.push(...nodes);
    const last = nodes.at(-1);
    after = pageInfo.hasNextPage && last !== undefined && !isEnough(last, page) ? pageInfo.endCursor : null;
  }
  return all;
}
