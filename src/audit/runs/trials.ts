import { join } from "node:path";
import picomatch from "picomatch";
import { stripAnsi } from "../../common/text.js";
import type { CheckConfig } from "../../config/config.js";
import { StageError } from "../../work/stage.js";
import { createCheckout } from "../../workspace/checkout.js";
import { describeEnding, type ProcessResult, succeeded } from "../../workspace/process.js";
import { type RepoCommands, withRepoCommands } from "../../workspace/repo-commands.js";
import { removeTree } from "../../workspace/scratch.js";
import type { Bench } from "../bench.js";
import type { Change } from "../change.js";
import { clearReports, readReports } from "../junit/index.js";
import type { Subject } from "../subject.js";
import { type CheckRun, failuresOf, statusesOf } from "./check-run.js";

export type Check = CheckConfig & { name: string };

export interface Trial {
  /** Set if the setup failed, and then no check ran. */
  brokenSetup: CheckRun | null;
  runs: Map<string, CheckRun>;
}

interface Reruns {
  times: number;
  /** Failures that are expected, and no reason for a rerun. */
  known?: Trial;
}

/** Runs one audit's checks on any commit, each time in a clean checkout at the same path. */
export class Trials {
  /** The checks whose `paths` the change touches, in the config's order. */
  readonly checks: Check[];

  constructor(
    private readonly bench: Bench,
    private readonly subject: Subject,
    change: Change,
  ) {
    this.checks = Object.entries(subject.settings.checks)
      .map(([name, check]) => ({ ...check, name }))
      .filter(
        ({ paths }) =>
          !paths || change.files.some(({ path }) => picomatch.isMatch(path, paths, { dot: true })),
      );
  }

  /** A runner that selects tests by the diff must see a made-up tree as a change to the base, as it does the real one. */
  async ofTree(tree: string, wanted: Check[], reruns?: Reruns): Promise<Trial> {
    const { repo, base, settings } = this.subject;
    // Otherwise one file that cannot be imported hides every other result. Other runners carry on by themselves.
    const PYTEST_ADDOPTS = `${settings.env.PYTEST_ADDOPTS ?? ""} --continue-on-collection-errors`;
    return this.of(await repo.commit(tree, [base], "Trial\n"), wanted, reruns, { PYTEST_ADDOPTS });
  }

  /** The checks before a wanted one run too, since one of them may build what it needs. */
  of(
    commit: string,
    wanted: Check[],
    reruns: Reruns = { times: 0 },
    extraEnv: Record<string, string> = {},
  ): Promise<Trial> {
    const { repo, brief, base, branch, log } = this.subject;
    const settings = {
      ...this.subject.settings,
      env: { ...this.subject.settings.env, ...extraEnv, COUNTERSIGN_BASE: base },
    };
    const directory = join(this.subject.directory, "checks");
    const shell = {
      run: this.bench.run,
      repo: settings,
      deadlineMs: this.bench.config.limits.run,
      signal: repo.signal,
      log,
    };
    const checks = this.checks.slice(0, this.checks.findLastIndex((check) => wanted.includes(check)) + 1);
    if (checks.length === 0 && !settings.setup && !settings.teardown)
      return Promise.resolve({ brokenSetup: null, runs: new Map() });

    return this.bench.checkSlots(brief.repo, async () => {
      await removeTree(directory);
      const checkout = await createCheckout(repo, directory, {
        commit,
        branch,
        base,
        baseBranch: brief.baseBranch,
      });
      return withRepoCommands(checkout, shell, async (commands) => {
        const trial: Trial = { brokenSetup: await setUp(commands), runs: new Map() };
        for (const check of trial.brokenSetup ? [] : checks) {
          const once = (): Promise<CheckRun> => runCheck(commands, checkout.path, check);
          const times = wanted.includes(check) ? reruns.times : 0;
          trial.runs.set(check.name, await untilSettled(once, times, reruns.known?.runs.get(check.name)));
        }
        return trial;
      });
    });
  }
}

/** A setup leans on registries, so it gets a second try before anyone is blamed. */
async function setUp(commands: RepoCommands): Promise<CheckRun | null> {
  const first = await commands.setup();
  const result = first && !succeeded(first.ending) ? await commands.setup() : first;
  return result && !succeeded(result.ending) ? runOf(result) : null;
}

async function runCheck(commands: RepoCommands, checkout: string, check: Check): Promise<CheckRun> {
  const { cwd, junit } = check;
  if (!junit) return runOf(await commands.check(check));
  const place = { checkout, cwd, patterns: junit };
  await clearReports(place);
  const result = runOf(await commands.check(check));
  const report = await readReports(place);
  if ("tests" in report) return { ...result, tests: report.tests };
  return { ...result, tests: report.empty ? [] : null, problem: report.problem };
}

function runOf({ ending, tail, durationMs }: ProcessResult): CheckRun {
  if (ending.kind === "not-started") {
    throw new StageError({
      fault: "infrastructure",
      detail: `A check ${describeEnding(ending)}`,
      output: tail,
    });
  }
  const verdict = { ending: describeEnding(ending), exitedWell: succeeded(ending) };
  return { ...verdict, output: stripAnsi(tail), durationMs, tests: null, problem: null, flaky: [] };
}

/** A test that passes in any rerun is flaky. */
async function untilSettled(
  once: () => Promise<CheckRun>,
  times: number,
  known: CheckRun | undefined,
): Promise<CheckRun> {
  const expected = new Set(failuresOf(known).map(({ id }) => id));
  let run = await once();
  for (let rerun = 0; rerun < times && failuresOf(run).some(({ id }) => !expected.has(id)); rerun += 1) {
    const again = await once();
    const statuses = statusesOf(again);
    const recovered = new Set(
      failuresOf(run).flatMap(({ id }) => (statuses.get(id) === "passed" ? [id] : [])),
    );
    const tests = (run.tests ?? []).map((test) =>
      recovered.has(test.id) ? { ...test, status: "passed" as const } : test,
    );
    run = { ...run, tests, flaky: [...run.flaky, ...recovered] };
    // An exit code that no failing test explains, such as a coverage threshold's, still stands.
    if (failuresOf(run).length === 0)
      return { ...run, exitedWell: again.exitedWell || failuresOf(again).length > 0 };
  }
  return run;
}
