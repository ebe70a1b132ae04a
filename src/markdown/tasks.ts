// What the Markdown threads run. Each gives null for a text that is beyond the limits of the parse.
import { PARSE_LIMIT_MS } from "./bounded.js";
import { type Quotation, rewrite } from "./rewrite.js";

export { spokenIn } from "./spoken.js";
export { untickedItemsIn } from "./task-items.js";
export { visibleIn } from "./visible.js";

/** The quotations share one time limit, since a message may have hundreds. */
export function rewriteAll(quotations: Quotation[]): (string | null)[] {
  const deadline = performance.now() + PARSE_LIMIT_MS;
  return quotations.map((quotation) => (performance.now() < deadline ? rewrite(quotation) : null));
}
