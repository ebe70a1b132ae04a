import { join } from "node:path";
import type { AgentResult } from "../agents/agent.js";
import { shorten } from "../common/text.js";
import type { Checkpoint } from "../dispatch/audit-report.js";
import type { Failure } from "../dispatch/dispatch.js";
import type { Outcome } from "../dispatch/events.js";
import { currentStep } from "../dispatch/working.js";
import { commitMessage } from "../messages/change.js";
import { type Checkout, createCheckout } from "../workspace/checkout.js";
import { catchUp, commitOnHeads } from "../workspace/commits.js";
import type { Heads, Mirror } from "../workspace/mirror.js";
import { describeEnding, succeeded } from "../workspace/process.js";
import { type RepoCommands, withRepoCommands } from "../workspace/repo-commands.js";
import { prepareSnapshots, SnapshotError, type Snapshots } from "../workspace/snapshot.js";
import { agentEnv, briefOf } from "./prompt-variables.js";
import { agentError, assignmentOf, type StageContext, StageError } from "./stage.js";
import { type Situation, workerPrompt } from "./worker-prompt.js";
import { readWorkerResult } from "./worker-result.js";
import type { OpenRepo, Workshop } from "./workshop.js";

const MAX_REPORT_LENGTH = 60_000;

/** Runs the current step in a checkout of its own, and checkpoints what it leaves, even if it fails. */
export async function runStep(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { dispatch, run, signal, log } = context;
  const { target } = assignmentOf(dispatch);
  const repo = await workshop.openRepo(target.repo, signal);
  const { mirror } = repo;
  const message = commitMessage(dispatch);
  const heads = await mirror.fetch(dispatch.id, target);
  const start = await catchUp(mirror, await startingPoint(mirror, heads, context), heads, message);

  const { result, tree } = await workshop.withScratch(dispatch.id, async (directory) => {
    const checkout = await createCheckout(mirror, directory, { commit: start.commit, branch: target.branch });
    const snapshots = await prepareSnapshots(mirror, checkout, join(directory, "snapshot"), workshop.run);
    const shell = {
      run: workshop.run,
      repo: repo.settings,
      deadlineMs: workshop.config.limits.run,
      signal,
      log,
    };
    return withRepoCommands(checkout, shell, async (commands) => {
      const brokenSetup = await setUp(commands, snapshots, context);
      const situation = { dispatch, worktreePath: checkout.path, conflicts: start.conflicts, brokenSetup };
      return {
        result: await runWorker(workshop, repo, checkout, situation, signal),
        tree: await save(snapshots),
      };
    });
  });

  const checkpoint = await mirror.checkpoint(
    dispatch.id,
    run.id,
    await commitOnHeads(mirror, tree, heads, message),
  );
  return outcomeOf(result, checkpoint);
}

async function startingPoint(mirror: Mirror, heads: Heads, { dispatch, log }: StageContext): Promise<string> {
  const { checkpoint } = dispatch;
  if (checkpoint && (await mirror.resolve(`${checkpoint.commit}^{commit}`))) return checkpoint.commit;
  if (checkpoint)
    log.warn({ ref: checkpoint.ref }, "the checkpoint is gone from the remote; starting afresh");
  return heads.published ?? heads.base;
}

/** A setup that fails on the worker's own changes is the worker's to repair, so that failure is returned. */
async function setUp(
  commands: RepoCommands,
  snapshots: Snapshots,
  { dispatch }: StageContext,
): Promise<Failure | null> {
  const result = await commands.setup();
  if (!result) return null;
  const detail = `The repository's setup ${describeEnding(result.ending)}.`;
  const failure: Failure | null = succeeded(result.ending)
    ? null
    : { fault: "setup_failed", detail, output: result.tail };
  if (failure && !dispatch.checkpoint) throw new StageError(failure);
  await snapshots.markSetupDone();
  return failure;
}

function runWorker(
  { worker, prompts }: Workshop,
  { settings }: OpenRepo,
  checkout: Checkout,
  situation: Situation,
  signal: AbortSignal,
): Promise<AgentResult> {
  const brief = briefOf(situation.dispatch, settings);
  const step = currentStep(situation.dispatch)?.name ?? "work";
  return worker.run(
    {
      role: "worker",
      ...workerPrompt(prompts, brief, situation),
      checkout: checkout.path,
      home: checkout.home,
      env: { ...settings.env, ...agentEnv("worker", step, brief) },
      readable: [checkout.objects, ...settings.mounts],
    },
    signal,
  );
}

async function save(snapshots: Snapshots): Promise<string> {
  try {
    return await snapshots.take();
  } catch (error) {
    if (!(error instanceof SnapshotError)) throw error;
    const detail = "The worker left files that could not be committed.";
    throw new StageError({ fault: "worker_failed", detail, output: error.message });
  }
}

function outcomeOf(result: AgentResult, checkpoint: Checkpoint): Outcome {
  if (!result.ok) throw agentError("worker", result.failure, checkpoint);
  const said = readWorkerResult(result.message);
  // An answer is no way round the audit: it stands as the report on whatever was changed.
  const status = said.status === "answer" ? "finished" : said.status;
  const text = shorten(said.status === "finished" ? said.report : said.text, MAX_REPORT_LENGTH);
  return { type: "step-finished", checkpoint, status, text };
}
