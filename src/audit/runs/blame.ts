import { type CheckRun, failuresOf, isGreen } from "./check-run.js";

/** Whose fault a check's failure is. Tests that fail on the base too are nobody's, and are set aside. */
export type Blame = "nobody" | "change" | "base";

const SIGN_OF_FAILURE = /fail|error|not ok|panic|[✖✗×]/i;
/** Output of about this length has lost its start, so that two runs show different parts. */
const CUT_OUTPUT_LENGTH = 15_000;

export function blameFor(head: CheckRun, base: CheckRun | undefined): Blame {
  if (isGreen(head)) return "nobody";
  if (!base || isGreen(base)) return "change";
  if (failuresOf(head).length === 0) return failsAlike(head, base) ? "base" : "change";

  const failedBefore = new Set(failuresOf(base).map(({ id }) => id));
  if (!failuresOf(head).every(({ id }) => failedBefore.has(id))) return "change";
  if (!head.exitedWell && head.ending !== base.ending) return "change";
  // Where nothing passed, the failures are not single tests: the suite does not run at all.
  return head.tests?.some(({ status }) => status === "passed") ? "nobody" : "base";
}

/** The same ending, and no complaint that the base does not make too. */
export function failsAlike(head: CheckRun, base: CheckRun): boolean {
  if (head.ending !== base.ending || head.problem !== base.problem) return false;
  if (head.output.length > CUT_OUTPUT_LENGTH || base.output.length > CUT_OUTPUT_LENGTH) return true;
  const known = complaintsIn(base.output);
  // Each of the base's complaints excuses only one, as the same error in a second file is a new one.
  return complaintsIn(head.output).every(
    (line) => known.includes(line) && known.splice(known.indexOf(line), 1),
  );
}

/** Counts, times and temporary paths differ from run to run, and so do the totals once a test is added. */
function complaintsIn(output: string): string[] {
  return output
    .split("\n")
    .filter(
      (line) => SIGN_OF_FAILURE.test(line) && !/\bpass(?:ed|ing)?\b|^\s*(?:ok |[✔✓]|# Subtest)/.test(line),
    )
    .map((line) =>
      line
        .split(/\s+/)
        .filter((word) => /^[^\d/]*[a-z][^\d/]*$/i.test(word))
        .join(" "),
    );
}
