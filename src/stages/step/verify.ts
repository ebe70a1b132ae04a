import { join } from "node:path";
import { z } from "zod";
import type { Agent } from "../../agents/agent.js";
import { agentEnv, type Brief } from "../../agents/prompt/brief.js";
import { describeDiff, PromptLimiter } from "../../agents/prompt/limiter.js";
import { unifiedDiff } from "../../audit/change/patch.js";
import { fence } from "../../common/fence.js";
import { findJsonFragments } from "../../common/json-objects.js";
import { shortenStart } from "../../common/text.js";
import type { Checkpoint } from "../../dispatch/model/audit-report.js";
import { assignmentOf } from "../../dispatch/model/dispatch.js";
import { agentError, StageError } from "../../dispatch/stage-error.js";
import { createCheckout } from "../../git/checkout/checkout.js";
import { instructionOf } from "../prompt/step-prompt.js";
import type { StepReport } from "./agent-step.js";
import type { StepJob } from "./job.js";

const reviewSchema = z.object({ approved: z.boolean(), text: z.string().default("") });

interface StepOutput {
  brief: Brief;
  output: string;
  /** The commit with the step's files. */
  commit: string;
  checkpoint: Checkpoint | undefined;
  shell(this: void, command: string): Promise<StepReport>;
}

/** Why a step fails its `verify` rules, or null. The cheapest run first. This never replaces the audit. */
export async function verifyStep(job: StepJob, result: StepOutput): Promise<string | null> {
  const { contains, sections = [], file, run } = job.step.verify;
  const { output, commit, shell } = result;
  if (contains !== undefined && !output.includes(contains))
    return `Its output must contain "${contains}", and does not.`;
  const headings = output
    .split("\n")
    .flatMap((line) =>
      /^\s*(?:#|\*\*)|:\s*$/.test(line) ? [line.replace(/[#*:]/g, "").trim().toLowerCase()] : [],
    );
  const missing = sections.filter((section) => !headings.includes(section.toLowerCase()));
  if (missing.length > 0) return `Its output lacks these headings: ${missing.join(", ")}.`;
  const path = file === undefined ? undefined : join(job.step.cwd, file);
  if (path !== undefined && (await job.repo.mirror.resolve(`${commit}:${path}`)) === null)
    return `The file ${path} must exist, and does not.`;
  const ran = run === undefined ? undefined : await shell(run);
  if (ran?.status === "failed") return `It must pass \`${run}\`. ${ran.text}`;
  return job.reviewer ? review(job, job.reviewer, result) : null;
}

async function review(
  job: StepJob,
  reviewer: Agent,
  { brief, output, commit, checkpoint }: StepOutput,
): Promise<string | null> {
  const { deps, context, repo, heads, start, step } = job;
  const prompts = deps.config.templates;
  const { branch } = assignmentOf(context.dispatch).target;
  const checkout = await createCheckout(repo.mirror, join(job.directory, "review"), {
    commit,
    branch,
    base: heads.base,
    symlinks: false,
  });
  const limiter = new PromptLimiter(join(job.directory, "review-prompt"));
  const variables = await limiter.variables({ ...brief, worktreePath: checkout.path, gaps: "" });
  const prompt = await limiter.prompt([
    prompts.render("reviewer.task", variables),
    `Review the step ${step.name}. It was asked:\n${fence(step.run ?? instructionOf(prompts, context.dispatch, step, variables))}`,
    `Its output was:\n${fence(output)}`,
    `It changed:\n${describeDiff(await limiter.diff(unifiedDiff(repo.mirror, start.commit, commit)))}`,
    'End your final message with { "approved": true } or { "approved": false, "text": "<what must change>" }.',
  ]);
  const result = await reviewer.run(
    {
      role: "auditor",
      label: `${step.name}-review`,
      system: prompts.render("reviewer.system", variables),
      prompt,
      checkout: checkout.path,
      home: checkout.home,
      env: agentEnv("reviewer", step.name, brief),
      readable: [checkout.objects, ...limiter.readable],
      network: job.network,
    },
    context.signal,
  );
  if (!result.ok) throw agentError("worker", reviewer, result.failure, checkpoint);
  const last = findJsonFragments(result.message).at(-1);
  const verdict = reviewSchema.safeParse(last?.kind === "value" && last.value).data;
  if (verdict) return verdict.approved ? null : `A reviewer objected: ${verdict.text}`;
  const detail = `The review of the step ${step.name} could not be read.`;
  throw new StageError(
    { fault: "verdict_unreadable", detail, output: shortenStart(result.message, 4000) },
    { checkpoint },
  );
}
