import { type CheckRun, failuresOf } from "./check-run.js";
import type { TestCase } from "./test-case.js";

/** Messages are stored cut short, so the ends of two long ones can differ by where the cut fell. */
const COMPARED_LENGTH = 400;
const STACK_TRACE = /\n\s+at [^]*/;
/** Line numbers, durations, addresses and a run's temporary folder. Other numbers are values, and count. */
const INCIDENTAL =
  /(?<=\.[a-z]{1,6}):\d+(?::\d+)?|\bline \d+|\b\d+(?:\.\d+)? ?m?s\b|\b0x[\da-f]{6,}|\bcs-run-\w+/gi;

const SIGN_OF_FAILURE = /fail|error|not ok|panic|[✖✗×]/i;
/** Output this long has been truncated at the start, so two runs cannot be compared. */
export const CUT_OUTPUT_LENGTH = 15_000;

/** The tests that fail in `head` just as they do in `base`. */
export function sharedFailures(head: CheckRun, base: CheckRun | undefined): TestCase[] {
  const before = new Map(failuresOf(base).map((test) => [test.id, test]));
  return failuresOf(head).filter(({ id, status, message }) => {
    const old = before.get(id);
    if (old?.status !== status) return false;
    const [now, then] = [normalizeMessage(message), normalizeMessage(old.message)];
    return old.messageVaries ? wordsOf(now) === wordsOf(then) : now === then;
  });
}

/** A failure's message, without the parts that vary between edits and runs. */
export function normalizeMessage(message: string): string {
  return message.replace(STACK_TRACE, "").replace(INCIDENTAL, "").trim().slice(0, COMPARED_LENGTH);
}

/** For runs that name no failing test: the same ending, and no error line that the base lacks. */
export function failsAlike(head: CheckRun, base: CheckRun): boolean {
  if (head.ending !== base.ending || head.problem !== base.problem) return false;
  if (head.output.length > CUT_OUTPUT_LENGTH || base.output.length > CUT_OUTPUT_LENGTH) return true;
  const known = errorLinesIn(base.output);
  // Each of the base's lines matches only once, since the same error in a second file is a new error.
  return errorLinesIn(head.output).every(
    (line) => known.includes(line) && known.splice(known.indexOf(line), 1),
  );
}

function errorLinesIn(output: string): string[] {
  return output
    .split("\n")
    .filter(
      (line) => SIGN_OF_FAILURE.test(line) && !/\bpass(?:ed|ing)?\b|^\s*(?:ok |[✔✓]|# Subtest)/.test(line),
    )
    .map(wordsOf);
}

/** Counts, times and temporary paths differ from run to run, and so do the totals once a test is added. */
function wordsOf(text: string): string {
  return text
    .split(/\s+/)
    .filter((word) => /[a-z]/i.test(word) && !/[\d/]/.test(word))
    .join(" ");
}
