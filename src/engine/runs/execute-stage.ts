import { holdKeyOf, isOutage } from "../../agents/supervision/outages.js";
import { messageOf, PermanentError } from "../../common/errors.js";
import { mapStrings } from "../../common/map-strings.js";
import { type Failure, needsAgents, type Stage } from "../../dispatch/model/dispatch.js";
import type { Outcome, RunEvent } from "../../dispatch/model/events.js";
import { type RefusedHost, withRefused } from "../../dispatch/model/refused-hosts.js";
import { StageError } from "../../dispatch/stage-error.js";
import { checkFreeSpace, fullDiskFailureOf } from "../../sandbox/filesystem/free-space.js";
import { runAudit, runRecheck } from "../../stages/audit.js";
import { deliver, publish } from "../../stages/deliver.js";
import type { StageDeps } from "../../stages/deps.js";
import { runMerge } from "../../stages/merge/merge.js";
import { outageIn } from "../../stages/outage.js";
import { readTask } from "../../stages/read/read.js";
import type { StageContext, StageRunner } from "../../stages/stage.js";
import { splitPlan } from "../../stages/step/split.js";
import { runStep } from "../../stages/step/step.js";
import { watchBase } from "../../stages/watch.js";
import { LeaseLost } from "./fences.js";

/** Each stage's function, and the fault to report when it throws an unexpected error. */
const STAGES: Record<Stage, { runner: StageRunner } & Pick<Failure, "fault" | "detail">> = {
  read: { runner: readTask, fault: "task_unreadable", detail: "The issue could not be read." },
  step: { runner: runStep, fault: "infrastructure", detail: "The service could not run or save the work." },
  audit: { runner: runAudit, fault: "infrastructure", detail: "The service could not run the audit." },
  deliver: {
    runner: deliver,
    fault: "delivery_failed",
    detail: "The work passed, but could not be delivered.",
  },
  publish: { runner: publish, fault: "delivery_failed", detail: "The push or the pull request failed." },
  recheck: { runner: runRecheck, fault: "infrastructure", detail: "The service could not run the audit." },
  split: { runner: splitPlan, fault: "delivery_failed", detail: "The sub-issues could not be filed." },
  merge: { runner: runMerge, fault: "infrastructure", detail: "The service could not check or merge it." },
  watch: { runner: watchBase, fault: "repo_unreachable", detail: "The base branch could not be fetched." },
};

/** Runs a stage. Whatever goes wrong becomes an outcome too. */
export async function executeStage(
  stageDeps: StageDeps,
  context: Omit<StageContext, "onRefused">,
): Promise<Outcome & Pick<RunEvent, "refusedHosts">> {
  let refusedHosts: RefusedHost[] = [];
  const onRefused = (refused: RefusedHost): void =>
    void (refusedHosts = withRefused(refusedHosts, [refused]));
  const outcome = await runStage(stageDeps, { ...context, onRefused });
  return refusedHosts.length > 0 ? { ...outcome, refusedHosts } : outcome;
}

async function runStage(stageDeps: StageDeps, context: StageContext): Promise<Outcome> {
  try {
    const { stage } = context.run;
    const full = (needsAgents(stage) || stage === "merge") && (await checkFreeSpace(stageDeps.config));
    if (full) throw new StageError(full);
    return await STAGES[context.run.stage].runner(stageDeps, context);
  } catch (error) {
    return outcomeOfError(error, stageDeps, context);
  }
}

function outcomeOfError(
  error: unknown,
  { config, redact }: StageDeps,
  { run, signal, log }: StageContext,
): Outcome {
  const { checkpoint, permanent, agent } = error instanceof StageError ? error.extra : {};
  if (signal.aborted) {
    log.info({ cause: messageOf(signal.reason) }, "run stopped");
    if (!(signal.reason instanceof LeaseLost)) return { type: "run-interrupted", checkpoint };
    const failure: Failure = {
      fault: "infrastructure",
      detail: signal.reason.message,
      output: "",
      lost: true,
    };
    return { type: "run-failed", failure, permanent: false, checkpoint };
  }
  const outage = outageIn(error, redact);
  if (outage) return { type: "run-deferred", outage };

  if (error instanceof StageError) log.warn(error.failure, "run failed");
  else log.error({ err: error }, "run failed");
  const named = error instanceof StageError ? error.failure : unnamedFailure(error, run.stage);
  const raw = fullDiskFailureOf(error) ?? named;
  const failure = { ...mapStrings(raw, redact), fault: raw.fault };
  if (agent && (agent.failure === "budget" || isOutage(agent.failure))) {
    const alert = agent.failure === "auth" ? `auth:${holdKeyOf(config, agent.name)}` : undefined;
    return { type: "agent-unavailable", failure, alert, checkpoint };
  }
  // A host may refuse a token that it has just issued, so only a second refusal counts as permanent.
  const refusal = error instanceof StageError ? error.cause : error;
  const refusedAgain = refusal instanceof PermanentError && run.failures.some(({ lost }) => !lost);
  return { type: "run-failed", failure, permanent: permanent ?? refusedAgain, checkpoint };
}

/** A permanent error says what to fix, so it goes in the summary and not in the folded output. */
function unnamedFailure(error: unknown, stage: Stage): Failure {
  const { fault, detail } = STAGES[stage];
  const said = messageOf(error);
  if (error instanceof PermanentError && !said.includes("\n"))
    return { fault, detail: `${detail} ${said}`, output: "" };
  return { fault, detail, output: said };
}
