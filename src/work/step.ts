import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Agent, AgentResult } from "../agents/agent.js";
import { messageOf } from "../common/errors.js";
import { createRedactor } from "../common/redact.js";
import { shorten } from "../common/text.js";
import { workerHome } from "../crew/homes.js";
import type { Failure } from "../dispatch/dispatch.js";
import type { StepFinished } from "../dispatch/events.js";
import { currentStep } from "../dispatch/working.js";
import { commitMessage } from "../messages/change.js";
import { type Checkout, createCheckout } from "../workspace/checkout.js";
import { catchUpCheckpoint, type Merged } from "../workspace/commits.js";
import type { Heads, Mirror } from "../workspace/mirror.js";
import { describeEnding, succeeded } from "../workspace/process.js";
import { type RepoCommands, withRepoCommands } from "../workspace/repo-commands.js";
import { prepareSnapshots, type Snapshots } from "../workspace/snapshot.js";
import { fetchAttachments } from "./attachments.js";
import { agentEnv, type Brief, briefOf } from "./prompt-variables.js";
import { readReportFiles } from "./report-files.js";
import { type Saved, saveWork } from "./save.js";
import { agentError, assignmentOf, type StageContext, StageError } from "./stage.js";
import { type Situation, workerPrompt } from "./worker-prompt.js";
import { readWorkerResult } from "./worker-result.js";
import type { OpenRepo, Workshop } from "./workshop.js";

const MAX_REPORT_LENGTH = 60_000;
const STOPPED: AgentResult = { ok: false, failure: { kind: "crash", summary: "was stopped", output: "" } };

/** Runs the current step in a checkout of its own, and checkpoints what it leaves, however it ends. */
export async function runStep(workshop: Workshop, context: StageContext): Promise<StepFinished> {
  const { dispatch, signal, log } = context;
  const [worker] = context.agents;
  if (!worker) throw new Error("A step was started without a worker.");
  const { config, run } = workshop;
  const { target } = assignmentOf(dispatch);
  const repo = await workshop.openRepo(target.repo, signal);
  const { mirror } = repo;
  const heads = await mirror.fetch(dispatch.id, target);
  const { commit, conflicts } = await startingPoint(mirror, heads, context);

  return workshop.withScratch(dispatch.id, async (directory) => {
    const home = await workerHome(config.dataDir, dispatch.id, worker.name);
    const checkout = await createCheckout(mirror, directory, {
      home,
      commit,
      base: heads.base,
      branch: target.branch,
    });
    const snapshots = await prepareSnapshots(mirror, checkout, join(directory, "snapshot"), run);
    const shell = { run, repo: repo.settings, deadlineMs: config.limits.run, signal, log };
    return withRepoCommands(checkout, shell, async (commands) => {
      const brokenSetup = await setUp(commands, snapshots, commit === heads.base ? heads.base : null);
      const brief = briefOf(dispatch, repo.settings);
      const attachments = await fetchAttachments(workshop, context, brief, join(directory, "attachments"));
      const reports = join(directory, "reports");
      await mkdir(reports);
      const situation = {
        dispatch,
        worktreePath: checkout.path,
        conflicts,
        brokenSetup,
        attachments,
        reports,
      };
      const result = await runWorker(worker, workshop, repo, checkout, brief, situation, signal);
      const saved = await saveWork({ mirror, heads, snapshots, knownSecrets: config.secrets }, context);
      const redact = createRedactor([...config.secrets, ...saved.secrets]);
      const outcome = outcomeOf(worker, result, saved, conflicts, redact);
      return { ...outcome, files: await readReportFiles(reports, redact, log) };
    });
  });
}

async function startingPoint(mirror: Mirror, heads: Heads, { dispatch, log }: StageContext): Promise<Merged> {
  const { checkpoint } = dispatch;
  const kept = checkpoint && (await mirror.resolve(`${checkpoint.commit}^{commit}`)) ? checkpoint : null;
  if (checkpoint && !kept)
    log.warn({ ref: checkpoint.ref }, "the checkpoint is gone from the remote; starting afresh");
  const merged = await catchUpCheckpoint(
    mirror,
    kept?.commit ?? heads.published ?? heads.base,
    heads,
    commitMessage(dispatch),
  );
  return { ...merged, conflicts: [...new Set([...(kept?.conflicts ?? []), ...merged.conflicts])] };
}

/** `base` is given where the checkout is the untouched base. Anywhere else, a failure is the worker's to repair. */
async function setUp(
  commands: RepoCommands,
  snapshots: Snapshots,
  base: string | null,
): Promise<Failure | null> {
  const result = await commands.setup();
  if (!result) return null;
  const { ending, tail: output } = result;
  if (!succeeded(ending) && base !== null) {
    const detail = `On the base branch, \`setup\` ${describeEnding(ending)}.`;
    throw new StageError({ fault: "base_broken", detail, output, base });
  }
  await snapshots.markSetupDone();
  return succeeded(ending)
    ? null
    : { fault: "worker_failed", detail: `The setup ${describeEnding(ending)}.`, output };
}

async function runWorker(
  worker: Agent,
  { prompts }: Workshop,
  { settings }: OpenRepo,
  checkout: Checkout,
  brief: Brief,
  situation: Situation,
  signal: AbortSignal,
): Promise<AgentResult> {
  const request = {
    role: "worker" as const,
    ...workerPrompt(prompts, brief, situation),
    checkout: checkout.path,
    home: checkout.home,
    env: {
      ...settings.env,
      ...agentEnv("worker", currentStep(situation.dispatch)?.name ?? "work", brief),
      COUNTERSIGN_REPORTS: situation.reports,
    },
    readable: [checkout.objects, ...settings.mounts, ...situation.attachments.readable],
    writable: [situation.reports],
    granted: [...situation.dispatch.permissions.always, ...situation.dispatch.permissions.once],
  };
  try {
    return await worker.run(request, signal);
  } catch (error) {
    // Whatever went wrong around the worker, its files are worth saving.
    if (signal.aborted) return STOPPED;
    return {
      ok: false,
      failure: { kind: "crash", summary: "could not be supervised", output: messageOf(error) },
    };
  }
}

function outcomeOf(
  worker: Agent,
  result: AgentResult,
  saved: Saved,
  conflicts: string[],
  redact: (text: string) => string,
): StepFinished {
  const unfinished = { ...saved.checkpoint, conflicts };
  if (!result.ok) {
    const failure = { ...result.failure, output: redact(result.failure.output) };
    throw agentError("worker", worker, failure, saved.changed ? unfinished : undefined);
  }
  const said = readWorkerResult(result.message);
  const text = shorten(redact(said.status === "finished" ? said.report : said.text), MAX_REPORT_LENGTH);
  const checkpoint = said.status === "finished" ? saved.checkpoint : unfinished;
  const choices = said.status === "question" ? said.choices?.map(redact) : undefined;
  return { type: "step-finished", checkpoint, status: said.status, text, choices, denied: result.denied };
}
