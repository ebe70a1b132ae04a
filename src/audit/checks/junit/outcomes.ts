// JUnit XML has no standard. Runners state an outcome in a child element of `testcase`, in an attribute, or in both.

export interface TestOutcome {
  kind: "failure" | "error" | "skipped" | "unknown";
  type: string;
  message: string;
  text: string;
}

type OutcomeKind = TestOutcome["kind"] | "nothing";

function kindsByWord(words: Partial<Record<OutcomeKind, string>>): Map<string, OutcomeKind> {
  const kinds: OutcomeKind[] = ["nothing", "skipped", "failure", "error"];
  return new Map(kinds.flatMap((kind) => words[kind]?.split(" ").map((word) => [word, kind] as const) ?? []));
}

/**
 * Surefire and nextest write `flaky…` for the failed tries of a test that then passed, and `rerun…` for those of one
 * that never did. PHPUnit writes `warning` for a test that it counts as neither passed nor failed.
 */
const ELEMENTS = kindsByWord({
  nothing: "systemout systemerr properties property attachments attachment flakyfailure flakyerror",
  skipped: "skipped skip ignored disabled pending warning",
  failure: "failure rerunfailure",
  error: "error rerunerror",
});

/** The values of attributes such as `status`. `run` says only that the test ran: a failure is stated beside it. */
const VALUES = kindsByWord({
  nothing: "run completed pass passed success successful succeeded ok",
  skipped: "notrun skip skipped suppressed filtered disabled ignored pending todo untested incomplete xfail",
  failure: "fail failed failure",
  error: "error errored aborted panicked interrupted cancelled timedout timeout",
});
const NAMES_AN_OUTCOME = new Set(["status", "result", "outcome", "state"]);

/** Attributes whose presence states an outcome, such as `skipped="true"` or node:test's `failure="…"`. */
const FLAGS = kindsByWord({
  skipped: "skipped skip ignored disabled pending todo incomplete notrun",
  failure: "failure failures failed",
  error: "error errors",
});
/** Attributes that state an outcome when false, such as `executed="False"`. */
const NEGATED_FLAGS = kindsByWord({ skipped: "executed run enabled", failure: "success passed" });
const FALSE = new Set(["false", "0", "no"]);

/** Null for an element that says nothing of the outcome. */
export function outcomeOfElement(tag: string, type: string, message: string): TestOutcome | null {
  const kind = ELEMENTS.get(plain(tag)) ?? "unknown";
  if (kind === "nothing") return null;
  return { kind, type, message: kind === "unknown" ? `<${tag}>` : message, text: "" };
}

export function outcomesOfAttributes(attributes: Record<string, string>): TestOutcome[] {
  return Object.entries(attributes).flatMap(([name, value]) => {
    const kind = kindOfAttribute(plain(name), value);
    return kind === "nothing" ? [] : [{ kind, type: "", message: `${name}="${value}"`, text: "" }];
  });
}

function kindOfAttribute(name: string, value: string): OutcomeKind {
  if (value === "") return "nothing";
  if (NAMES_AN_OUTCOME.has(name)) return VALUES.get(plain(value)) ?? "unknown";
  return (FALSE.has(value.toLowerCase()) ? NEGATED_FLAGS : FLAGS).get(name) ?? "nothing";
}

/** `notRun`, `not-run` and `NOT_RUN` are one word. */
function plain(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}
