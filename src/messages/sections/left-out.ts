import type { LeftOut } from "../../dispatch/model/audit-report.js";

/** One line for each change that a commit could not hold, for people and agents alike. */
export function leftOutLines(leftOut: LeftOut[] = []): string[] {
  return leftOut.map(({ path, why }) => `${JSON.stringify(path)} is not in the commit: ${why}.`);
}
