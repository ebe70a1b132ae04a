import { shorten } from "../common/text.js";
import type { CheckResult } from "../dispatch/audit-report.js";
import type { Inquiry } from "./inquiry.js";
import { canaryIsSeen } from "./proof/canaries.js";
import { RERUNS } from "./runs/baseline.js";
import { type Blame, blameFor, failsAlike } from "./runs/blame.js";
import { type CheckRun, failuresOf, isGreen, statusesOf } from "./runs/check-run.js";
import { controlRun } from "./runs/selection.js";
import type { Check, Trial } from "./runs/trials.js";

export interface Checked {
  head: Trial;
  /** A setup appears among them only if it failed. */
  results: CheckResult[];
  gaps: string[];
  /** What fails on the base in the same way, so that the change cannot be judged. */
  brokenOnBase: CheckResult | null;
}

const NAMED_TESTS = 20;

/** Runs the setup and the checks on a clean checkout of the commit, and works out whose fault any failure is. */
export async function runChecks(inquiry: Inquiry): Promise<Checked> {
  const { subject, trials, baseline } = inquiry;
  await baseline.learn(trials.checks.filter(({ junit }) => junit));
  const head = await trials.of(subject.commit, trials.checks, { times: RERUNS, known: baseline });
  if (head.brokenSetup) return blameSetup(inquiry, head, head.brokenSetup);
  await baseline.learn(trials.checks.filter(({ name }) => !isGreen(runIn(head, name))));

  const checked: Checked = { head, results: [], gaps: [], brokenOnBase: null };
  for (const name of Object.keys(subject.settings.checks)) {
    const check = trials.checks.find((candidate) => candidate.name === name);
    if (!check) {
      checked.results.push({
        name,
        status: "skipped",
        summary: "none of its paths changed",
        durationMs: 0,
        output: "",
        tests: null,
      });
      continue;
    }
    const run = runIn(head, name);
    const base = baseline.runs.get(name);
    const blame = (await selectedNothing(inquiry, check, run)) ? "nobody" : blameFor(run, base);
    const result = resultOf(name, run, blame, base);
    checked.results.push(result);
    if (blame === "change") checked.gaps.push(...gapsOf(result, run, base));
    if (blame === "base") checked.brokenOnBase ??= result;
  }
  return checked;
}

export function runIn({ runs }: Trial, name: string): CheckRun {
  const run = runs.get(name);
  if (!run) throw new Error(`The check ${name} was not run.`);
  return run;
}

async function blameSetup({ baseline }: Inquiry, head: Trial, setup: CheckRun): Promise<Checked> {
  await baseline.learnSetup();
  const result = resultOf("setup", setup, "change", undefined);
  const onBase = baseline.brokenSetup !== null && failsAlike(setup, baseline.brokenSetup);
  return {
    head,
    results: [result],
    gaps: onBase ? [] : gapsOf(result, setup, undefined),
    brokenOnBase: onBase ? result : null,
  };
}

/** An empty report is sound only from a runner that is known to run tests, and that has none to run for these files. */
async function selectedNothing(inquiry: Inquiry, check: Check, run: CheckRun): Promise<boolean> {
  if (!run.exitedWell || run.tests?.length !== 0) return false;
  if ((await controlRun(inquiry, check))?.tests?.length !== 0) return false;
  return Boolean(inquiry.baseline.runs.get(check.name)?.tests?.length) || canaryIsSeen(inquiry, check);
}

function resultOf(name: string, run: CheckRun, blame: Blame, base: CheckRun | undefined): CheckResult {
  const { tests, flaky, durationMs, output } = run;
  const failing = failuresOf(run).map(({ id }) => id);
  const failedBefore = new Set(failuresOf(base).map(({ id }) => id));
  const count = (status: string): number => tests?.filter((test) => test.status === status).length ?? 0;
  return {
    name,
    status: blame === "nobody" ? "passed" : "failed",
    summary: summaryOf(run),
    durationMs,
    output,
    tests: tests && {
      passed: count("passed"),
      skipped: count("skipped"),
      failed: failing.filter((id) => !failedBefore.has(id)),
      setAside: failing.filter((id) => failedBefore.has(id)),
      flaky,
    },
  };
}

function summaryOf(run: CheckRun): string {
  if (run.problem) return run.exitedWell ? run.problem : `${run.ending} and ${run.problem}`;
  const failures = failuresOf(run).length;
  return run.exitedWell && failures > 0 ? `${run.ending}, but its report has failing tests` : run.ending;
}

function gapsOf({ name, summary, tests }: CheckResult, run: CheckRun, base: CheckRun | undefined): string[] {
  const before = statusesOf(base);
  const blamed = new Set(tests?.failed.slice(0, NAMED_TESTS));
  const testGaps = failuresOf(run)
    .filter(({ id }) => blamed.has(id))
    .map(({ id, message }) => {
      const history = before.get(id) === "passed" ? "passed on the base and now fails" : "fails";
      return `The test "${shorten(id, 300)}" ${history}${message ? `: ${shorten(message, 500)}` : "."}`;
    });
  return [`On a clean checkout, \`${name}\` ${summary}.`, ...testGaps];
}
