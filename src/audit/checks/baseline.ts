import type { AuditDeps } from "../deps.js";
import type { Subject } from "../subject.js";
import { cacheEntry, type CacheEntry } from "./cache.js";
import { type CheckRun, checkRunSchema, hasFailed, isGreen } from "./check-run.js";
import { rerunFailures } from "./focus.js";
import type { BrokenSetup, Check, Trial, Trials } from "./trials.js";

/**
 * The checks' results on the base. Only green ones are cached: a failure caused by an outage would
 * go on excusing changes, or crediting them with a fix, after the outage has ended.
 */
export class Baseline implements Trial {
  readonly runs = new Map<string, CheckRun>();
  brokenSetup: BrokenSetup | null = null;

  constructor(
    private readonly deps: AuditDeps,
    private readonly subject: Subject,
    private readonly trials: Trials,
  ) {}

  /** Makes sure that `runs` holds these checks, unless the setup fails. Those in `afresh` never come from the cache. */
  async ensureRuns(checks: Check[], afresh: Check[] = []): Promise<void> {
    for (const check of checks.filter((one) => !this.runs.has(one.name) && !afresh.includes(one))) {
      const cached = await this.cachedRun(check).get();
      if (cached) this.runs.set(check.name, cached);
    }
    const missing = [...new Set([...checks, ...afresh])].filter(({ name }) => !this.runs.has(name));
    if (missing.length > 0 && !this.brokenSetup) await this.run(missing);
  }

  /** Runs the setup on the base, since a cached result does not show that it still works. */
  async trySetup(): Promise<void> {
    if (!this.brokenSetup) await this.run([]);
  }

  private async run(checks: Check[]): Promise<void> {
    const { base } = this.subject;
    const trial = await this.trials.of(base, checks);
    await rerunFailures(this.trials, base, trial, checks, hasFailed);
    this.brokenSetup = trial.brokenSetup;
    for (const check of checks) {
      const run = trial.runs.get(check.name);
      if (!run) continue;
      this.runs.set(check.name, run);
      if (isGreen(run)) await this.cachedRun(check).set(run);
    }
  }

  private cachedRun({ run, cwd, junit, network }: Check): CacheEntry<CheckRun> {
    const inputs = [run, cwd, junit, network];
    return cacheEntry(this.deps, this.subject, { kind: "base-run:3", schema: checkRunSchema, inputs });
  }
}
