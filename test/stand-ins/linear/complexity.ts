import { Kind, type SelectionSetNode } from "graphql";

export const MOST_COMPLEXITY = 10_000;
const DEFAULT_PAGE = 50;

/** A field costs 0.1 and an object 1. A connection multiplies its rows by the size of the page. */
export function complexityOf(set: SelectionSetNode | undefined, pageSize = DEFAULT_PAGE): number {
  const costs = (set?.selections ?? []).map((selection) => {
    if (selection.kind === Kind.FRAGMENT_SPREAD)
      throw new Error("The stand-in cannot price a named fragment.");
    if (selection.kind === Kind.INLINE_FRAGMENT) return complexityOf(selection.selectionSet);
    if (!selection.selectionSet) return 0.1;
    const first = selection.arguments?.find(({ name }) => name.value === "first")?.value;
    const cost =
      1 + complexityOf(selection.selectionSet, first?.kind === Kind.INT ? Number(first.value) : undefined);
    return selection.name.value === "nodes" ? cost * pageSize : cost;
  });
  return costs.reduce((sum, cost) => sum + cost, 0);
}
