import { createHash } from "node:crypto";
import type { Bench } from "../bench.js";
import type { Subject } from "../subject.js";
import { type CheckRun, checkRunSchema, failuresOf, isGreen } from "./check-run.js";
import type { Check, Trial, Trials } from "./trials.js";

export const RERUNS = 2;
const GREEN_CACHE_MS = 7 * 24 * 60 * 60 * 1000;
/** A test that fails on the base excuses the change, and may have failed only for an outage. */
const RED_CACHE_MS = 10 * 60 * 1000;

/** What the checks do on the base. Each runs at most once for a base commit and a definition of the check. */
export class Baseline implements Trial {
  readonly runs = new Map<string, CheckRun>();
  brokenSetup: CheckRun | null = null;

  constructor(
    private readonly cache: Bench["cache"],
    private readonly subject: Subject,
    private readonly trials: Trials,
  ) {}

  /** Makes sure that `runs` holds these checks, unless the setup fails. */
  async learn(checks: Check[]): Promise<void> {
    for (const check of checks.filter(({ name }) => !this.runs.has(name))) {
      const cached = await this.cache?.get(this.keyOf(check));
      if (cached) this.runs.set(check.name, checkRunSchema.parse(JSON.parse(cached)));
    }
    const missing = checks.filter(({ name }) => !this.runs.has(name));
    if (missing.length > 0 && !this.brokenSetup) await this.run(missing);
  }

  /** A cached result says nothing of whether the setup works today. */
  async learnSetup(): Promise<void> {
    if (!this.brokenSetup) await this.run([]);
  }

  private async run(checks: Check[]): Promise<void> {
    const trial = await this.trials.of(this.subject.base, checks, { times: RERUNS });
    this.brokenSetup = trial.brokenSetup;
    for (const check of checks) {
      const run = trial.runs.get(check.name);
      if (!run) continue;
      this.runs.set(check.name, run);
      // A failure that names no test may be the machine's, and must not outlive its cause.
      if (isGreen(run) || failuresOf(run).length > 0)
        await this.cache?.set(
          this.keyOf(check),
          JSON.stringify(run),
          isGreen(run) ? GREEN_CACHE_MS : RED_CACHE_MS,
        );
    }
  }

  private keyOf({ run, cwd, junit, network }: Check): string {
    const { base, brief, settings } = this.subject;
    const definition = JSON.stringify([
      brief.repo,
      settings.setup,
      settings.env,
      settings.mounts,
      run,
      cwd,
      junit,
      network,
    ]);
    return `base-run:2:${base}:${createHash("sha256").update(definition).digest("hex")}`;
  }
}
