import type { Agent } from "../../agents/agent.js";
import { costOf } from "../../agents/supervision/budgets.js";
import { CommandFailed, PermanentError } from "../../common/errors.js";
import { NOTHING_SPENT, type Spend } from "../../dispatch/model/usage.js";
import { StageError } from "../../dispatch/stage-error.js";
import { GitError } from "../../git/git.js";
import type { RunnerDeps } from "../../stages/deps.js";
import { auditLocally, type LocalAuditJob } from "../commands/local-audit.js";
import type { MergedChange } from "./history.js";
import { notAudited, type ReplayResult, type ReplayVerdict, verdictOf } from "./result.js";

const NO_BASE_REASONS = {
  root_commit: "The first commit has no base.",
  shallow_clone: "This shallow clone lacks its base. Run `git fetch --unshallow`.",
  empty: "It changes no file.",
};

type ReplayJob = Omit<LocalAuditJob, "identifier" | "task">;

/** Audits one change against the base as it was, and measures the time and the cost. */
export async function replayChange(
  deps: RunnerDeps,
  job: ReplayJob,
  change: MergedChange,
): Promise<ReplayResult> {
  const startedAt = Date.now();
  const runs: Spend[] = [];
  const agentNamed = (name: string): Agent => ({
    name,
    async run(request, signal) {
      // Stays unknown if the run is stopped, as the examiner's is when a check fails.
      const spend = { usd: 0, tokens: 0, usdKnown: false, tokensKnown: false };
      runs.push(spend);
      const result = await deps.agentNamed(name).run(request, signal);
      const { usage } = result;
      if (!usage) return result;
      const usd = costOf(usage, deps.config.agents[name]?.prices);
      const tokens = usage.inputTokens + usage.cachedTokens + usage.outputTokens;
      Object.assign(spend, { usd: usd ?? 0, tokens, usdKnown: usd !== null, tokensKnown: true });
      return result;
    },
  });
  const verdict = await judge({ ...deps, agentNamed }, job, change);
  return { ...verdict, durationMs: Date.now() - startedAt, spent: totalSpend(runs) };
}

async function judge(deps: RunnerDeps, job: ReplayJob, change: MergedChange): Promise<ReplayVerdict> {
  if (change.base === null) return notAudited(change.cause, NO_BASE_REASONS[change.cause]);
  const { commit, base, task } = change;
  const branch = { ...job.branch, commit, base };
  try {
    return verdictOf(await auditLocally(deps, { ...job, branch, task, identifier: commit.slice(0, 10) }));
  } catch (error) {
    branch.repo.signal.throwIfAborted();
    if (!(error instanceof CommandFailed || error instanceof GitError || error instanceof PermanentError))
      throw error;
    // An agent that keeps failing would fail on every other change too.
    if (error.cause instanceof StageError && error.cause.extra.agent) throw error;
    return notAudited("error", deps.redact(error.message).trim());
  }
}

export function totalSpend(all: Spend[]): Spend {
  return all.reduce(
    (sum, one) => ({
      usd: sum.usd + one.usd,
      tokens: sum.tokens + one.tokens,
      usdKnown: sum.usdKnown && one.usdKnown,
      tokensKnown: sum.tokensKnown && one.tokensKnown,
    }),
    NOTHING_SPENT,
  );
}
