import { type CheckRun, failuresOf, isGreen, statusesOf } from "./check-run.js";
import { failsAlike, sharedFailures } from "./same-failure.js";

/** Whose fault a check's failure is. A few tests that fail alike on the base are nobody's, and are set aside. */
export type Blame = "nobody" | "change" | "base";

const MAX_SET_ASIDE = 5;

export function blameFor(head: CheckRun, base: CheckRun | undefined): Blame {
  if (isGreen(head)) return "nobody";
  if (!base || isGreen(base)) return "change";
  const failures = failuresOf(head);
  if (failures.length === 0 || head.cutShort) return failsAlike(head, base) ? "base" : "change";

  const before = statusesOf(base);
  if (failures.some(({ id }) => before.get(id) === "passed")) return "change";
  // On a base this broken, the change's new tests may well fail for the same cause.
  if (tooMuchToSetAside(head, base)) return "base";
  if (sharedFailures(head, base).length < failures.length) return "change";
  return head.exitedWell || head.ending === base.ending ? "nobody" : "change";
}

/** Why the failures that `head` shares with the base are too many to ignore. The result completes a sentence about the check. */
export function tooMuchToSetAside(head: CheckRun, base: CheckRun | undefined): string | null {
  const shared = sharedFailures(head, base);
  const fails = `fails ${shared.length} ${shared.length === 1 ? "test" : "tests"}`;
  if (shared.length > MAX_SET_ASIDE) return `${fails}, and at most ${MAX_SET_ASIDE} can be set aside`;
  const file = shared.find(({ wholeFile }) => wholeFile);
  if (file) return `fails in ${file.id} as a whole, which may hide any number of tests`;
  const passed = head.tests?.filter(({ status }) => status === "passed").length ?? 0;
  return shared.length > passed ? `${fails}, which is more than it passes` : null;
}
