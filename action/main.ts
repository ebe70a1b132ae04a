// The last step of action.yml.
import { randomUUID } from "node:crypto";
import { appendFile } from "node:fs/promises";
import { z } from "zod";
import { messageOf } from "../src/common/errors.js";
import { shorten } from "../src/common/text.js";
import { paragraphs } from "../src/messages/layout.js";
import { codeBlock } from "../src/messages/safe-text.js";
import { type ActionJob, readJob } from "./job.js";
import { type ActionPull, openPull } from "./pull-request.js";
import { type ActionVerdict, auditPull } from "./verdict.js";

const NO_VERDICT = "The audit could not run";
const READ_ONLY =
  "The job's token may not write the comment or the status. It needs `pull-requests: write` and `statuses: write`, which a fork's job lacks by default.";
const LONGEST_ERROR = 4000;

const { env, stdout, stderr } = process;
const { signal } = new AbortController();
const files = z.object({ GITHUB_OUTPUT: z.string(), GITHUB_STEP_SUMMARY: z.string() }).parse(env);

async function auditAndPublish(job: ActionJob): Promise<ActionVerdict> {
  const pull = await openPull(job, signal);
  await pull.setStatus("pending", "The audit is running.");
  // Without the token among its variables, no config can pass it to a check or an agent.
  const environment = Object.fromEntries(
    Object.entries(env).filter(([, value]) => !value?.includes(job.token)),
  );
  const verdict = await auditPull({ environment, stdout, stderr }, job, pull, signal).catch(errorVerdict);
  if (await publish(job, pull, verdict)) return verdict;
  return { ...verdict, markdown: paragraphs(verdict.markdown, READ_ONLY) };
}

async function publish(job: ActionJob, pull: ActionPull, verdict: ActionVerdict): Promise<boolean> {
  const { outcome, summary, markdown } = verdict;
  // An error may quote a secret, which the runner masks in its own pages but not in a comment.
  const body =
    outcome === "error" ? `## ${NO_VERDICT}\n\n[The job's summary](${job.runUrl}) says why.` : markdown;
  const hasStatus = await pull.setStatus(outcome === "passed" ? "success" : "failure", summary);
  return (await pull.showVerdict(body)) && hasStatus;
}

function errorVerdict(error: unknown): ActionVerdict {
  const markdown = paragraphs(`## ${NO_VERDICT}`, codeBlock(shorten(messageOf(error), LONGEST_ERROR)));
  return { outcome: "error", grade: null, summary: `${NO_VERDICT}.`, markdown };
}

// The log quotes the pull request, and the runner would obey any command that it found there.
const resumeCommands = randomUUID();
stdout.write(`::stop-commands::${resumeCommands}\n`);
const { outcome, grade, markdown } = await readJob(env).then(auditAndPublish).catch(errorVerdict);
stdout.write(`${markdown}\n::${resumeCommands}::\n`);
await appendFile(files.GITHUB_STEP_SUMMARY, `${markdown}\n`);
await appendFile(files.GITHUB_OUTPUT, `outcome=${outcome}\ngrade=${grade ?? ""}\n`);
process.exitCode = outcome === "passed" ? 0 : 1;
