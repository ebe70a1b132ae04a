import type { Change } from "../change/change.js";
import type { TestCase } from "../checks/test-case.js";
import { tokensOf } from "../syntax/tree.js";
import { linker } from "./link.js";
import { type DefinedTest, groupBy, identityOf, readTestFiles } from "./test-files.js";

/**
 * Whether any of these tests, which the head's report lacks, is still defined unchanged. If so, the runner may
 * just not have selected it. True when in doubt.
 */
export async function lostTestsAreIntact(change: Change, tests: TestCase[]): Promise<boolean> {
  if (tests.length === 0) return false;
  const { base, head } = await readTestFiles(change);
  const link = linker(base);
  const now = groupBy(head, identityOf);
  const deleted = new Set(change.files.filter(({ status }) => status === "deleted").map(({ path }) => path));
  return tests.some((test) => {
    const before = link(test);
    if (before === null) return test.file === null || !deleted.has(test.file);
    return (now.get(identityOf(before)) ?? []).some((after) => textOf(after) === textOf(before));
  });
}

export function textOf({ body, rows, skips }: DefinedTest): string {
  const tokens = [...tokensOf(body), ...(rows ?? []).flatMap(({ cells }) => cells)];
  return JSON.stringify([tokens.map(({ text }) => text), skips.map(({ condition }) => condition)]);
}
