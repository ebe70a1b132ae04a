import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { shorten } from "../../common/text.js";
import type { CheckResult } from "../../dispatch/model/audit-report.js";
import { StageError } from "../../dispatch/stage-error.js";
import { namesDependencies } from "../change/roles.js";
import type { AuditContext } from "../context.js";
import { tryCanary } from "../proof/canaries.js";
import { type Blame, blameFor, tooMuchToSetAside } from "./blame.js";
import { type CheckRun, failuresOf, hasFailed, statusesOf } from "./check-run.js";
import { rerunFailures } from "./focus.js";
import { ranNoTests, requiringTests } from "./no-tests.js";
import { sharedFailures } from "./same-failure.js";
import { controlRun } from "./selection.js";
import type { BrokenSetup, Check, Trial } from "./trials.js";

export interface Checked {
  head: Trial;
  /** A setup appears among them only if it failed. */
  results: CheckResult[];
  gaps: string[];
  /** What fails on the base too, so that the change cannot be judged. */
  brokenOnBase: CheckResult | null;
  /** The setup failed, perhaps only because it ran without `setupEnv`. A person decides, so there is no gap. */
  needsSetupEnv?: boolean;
}

const NAMED_TESTS = 20;
/** What to say of a failing test, by its status on the base. */
const FAILURE_BY_BASE_STATUS = {
  passed: "passed on the base and now fails",
  failed: "fails in another way than on the base",
  broken: "fails in another way than on the base",
  skipped: "fails",
};

/**
 * Runs the setup and the checks on a clean checkout of the commit, and works out whose fault any failure is. Where the
 * commit and the base differ, the commit runs both before and after the base. An outage that starts or ends meanwhile
 * then neither blames the change nor credits it with a fix.
 */
export async function runChecks(
  context: AuditContext,
  retryDelayMs: number,
  { forProof = !context.onlyDocs } = {},
): Promise<Checked> {
  const { subject, trials, baseline } = context;
  let head = await trials.of(subject.commit, trials.checks);
  if (head.brokenSetup) {
    await baseline.trySetup();
    if (baseline.brokenSetup) return setupFailed(head, baseline.brokenSetup, "base");
    // The base may have passed on cached packages during a registry outage, so wait and try again.
    await subject.track("waiting to try the setup again", () =>
      sleep(retryDelayMs, undefined, { signal: subject.repo.signal }),
    );
    head = await trials.of(subject.commit, trials.checks);
    if (head.brokenSetup) {
      const failed = setupFailed(head, head.brokenSetup, "change");
      const needsSetupEnv = head.brokenSetup.withheld && (await mayNeedSetupEnv(context));
      return needsSetupEnv ? { ...failed, gaps: [], needsSetupEnv } : failed;
    }
  }

  const failing = trials.checks.filter(({ name }) => hasFailed(runIn(head, name)));
  // The proof compares reports with the base's. Without a proof, the base runs only to find whose fault a problem is.
  const compared = trials.checks.filter(
    (check) => (check.junit && forProof) || requiringTests(check, runIn(head, check.name)).problem,
  );
  await baseline.ensureRuns(compared, failing);
  const isBlamed = (run: CheckRun, name: string): boolean =>
    hasFailed(run) && blameFor(run, baseline.runs.get(name)) === "change";
  await rerunFailures(trials, subject.commit, head, failing, isBlamed);
  if (baseline.brokenSetup && failing.some(({ name }) => hasFailed(runIn(head, name))))
    return setupFailed(head, baseline.brokenSetup, "base");
  const fixes = (run: CheckRun, name: string): boolean => fixesTests(run, baseline.runs.get(name));
  await trials.rerun(subject.commit, head, trials.checks, fixes, 1);
  return judgeChecks(context, head);
}

/** True if the change touches dependencies, or if the setup fails without its secrets on the base too. */
async function mayNeedSetupEnv({ subject, change, trials }: AuditContext): Promise<boolean> {
  if (change.files.some(({ path }) => namesDependencies(path))) return true;
  return (await trials.of(subject.base, [], { withhold: true })).brokenSetup !== null;
}

async function judgeChecks(context: AuditContext, head: Trial): Promise<Checked> {
  const { subject, trials, baseline } = context;
  const checked: Checked = { head, results: [], gaps: [], brokenOnBase: null };
  for (const name of Object.keys(subject.settings.checks)) {
    const check = trials.checks.find((candidate) => candidate.name === name);
    if (!check) {
      const summary = "none of its paths changed";
      checked.results.push({ name, status: "skipped", summary, durationMs: 0, output: "", tests: null });
      continue;
    }
    const run = requiringTests(check, runIn(head, name));
    const base = baseline.runs.get(name);
    if (hasFailed(run)) throwIfKilled(name, base);
    const blame = ranNoTests(check, run) ? await blameForNoTests(context, check) : blameFor(run, base);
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

function setupFailed(head: Trial, setup: BrokenSetup, blame: "base" | "change"): Checked {
  const result = resultOf(setup.name, setup, blame);
  if (blame === "change") return { head, results: [result], gaps: gapsOf(result, setup), brokenOnBase: null };
  throwIfKilled(setup.name, setup);
  return { head, results: [result], gaps: [], brokenOnBase: result };
}

/** A command that keeps being killed on the base is a problem with the machine, which no commit can fix. */
function throwIfKilled(name: string, base: CheckRun | undefined): void {
  if (base?.cutShort !== "killed") return;
  const detail = `On the base branch too, \`${name}\` ${base.ending} on every try. Check that the node ${hostname()} has enough memory for it, and that its limits allow enough.`;
  throw new StageError({ fault: "infrastructure", detail, output: base.output });
}

function fixesTests(head: CheckRun, base: CheckRun | undefined): boolean {
  const now = statusesOf(head);
  return blameFor(head, base) === "nobody" && failuresOf(base).some(({ id }) => now.get(id) === "passed");
}

/** A run without tests is accepted only if the runner is known to run tests, and selects none for these files. */
async function blameForNoTests(context: AuditContext, check: Check): Promise<Blame> {
  const base = context.baseline.runs.get(check.name);
  const baseRunsSome = check.junit
    ? Boolean(base?.tests?.length)
    : base !== undefined && !ranNoTests(check, base);
  // `proof: false` is how an operator keeps a check that never has tests, such as doctests in a crate without any.
  if (check.proof === false && !check.junit && ranNoTests(check, base)) return "nobody";
  const selectsNone = ranNoTests(check, await controlRun(context, check));
  if (selectsNone && (baseRunsSome || (await tryCanary(context, check)) === "failed")) return "nobody";
  return baseRunsSome ? "change" : "base";
}

function resultOf(name: string, run: CheckRun, blame: Blame, base?: CheckRun): CheckResult {
  const { tests, flaky, durationMs, output } = run;
  const failing = failuresOf(run).map(({ id }) => id);
  const excess = tooMuchToSetAside(run, base);
  const setAside = new Set(blame === "base" ? [] : sharedFailures(run, base).map(({ id }) => id));
  const summary = blame === "base" && excess ? shorten(excess, 500) : summaryOf(run);
  const count = (status: string): number => tests?.filter((test) => test.status === status).length ?? 0;
  return {
    name,
    status: blame === "nobody" ? "passed" : "failed",
    summary:
      blame !== "nobody" && run.networkTrouble
        ? `${summary}. ${run.networkTrouble.replace(/\.$/, "")}`
        : summary,
    durationMs,
    output,
    tests: tests && {
      passed: count("passed"),
      skipped: count("skipped"),
      failed: failing.filter((id) => !setAside.has(id)),
      setAside: [...setAside],
      flaky,
    },
  };
}

function summaryOf(run: CheckRun): string {
  if (run.problem) return run.exitedWell ? run.problem : `${run.ending} and ${run.problem}`;
  const failures = failuresOf(run).length;
  return run.exitedWell && failures > 0 ? `${run.ending}, but its report has failing tests` : run.ending;
}

function gapsOf({ name, summary, tests }: CheckResult, run: CheckRun, base?: CheckRun): string[] {
  const before = statusesOf(base);
  const blamed = new Set(tests?.failed.slice(0, NAMED_TESTS));
  const testGaps = failuresOf(run)
    .filter(({ id }) => blamed.has(id))
    .map(({ id, message }) => {
      const history = FAILURE_BY_BASE_STATUS[before.get(id) ?? "skipped"];
      return `The test "${shorten(id, 300)}" ${history}${message ? `: ${shorten(message, 500)}` : "."}`;
    });
  return [`On a clean checkout, \`${name}\` ${summary}.`, ...testGaps];
}
