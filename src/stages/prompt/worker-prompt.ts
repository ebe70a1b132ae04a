import type { Attachments, Brief } from "../../agents/prompt/brief.js";
import type { PromptLimiter } from "../../agents/prompt/limiter.js";
import { fence } from "../../common/fence.js";
import { shorten } from "../../common/text.js";
import type { Dispatch, Failure } from "../../dispatch/model/dispatch.js";
import { PLANNER, type Step } from "../../dispatch/model/steps.js";
import { visibleMarkdown } from "../../markdown/read.js";
import { leftOutLines } from "../../messages/sections/left-out.js";
import type { StageDeps } from "../deps.js";
import { planFormat } from "../step/plan.js";
import { MOST_REPORT_FILES } from "../step/report-files.js";
import { threadReplyFormat } from "../step/thread-replies.js";
import { stepSections } from "./step-prompt.js";

export interface WorkerPromptInput {
  dispatch: Dispatch;
  step: Step;
  worktreePath: string;
  conflicts: string[];
  submodules?: string[];
  /** How the setup failed on the work so far. */
  brokenSetup: Failure | null;
  /** Whether the run's network is isolated. */
  sealed?: boolean;
  /** A line about each service that is running. */
  services?: string[];
  hasSetupEnv?: boolean;
  install?: keyof typeof INSTALL_STATE;
  attachments: Attachments;
  /** Lessons, and passages of the repo's documents. */
  background?: string[];
  /** How to write the title, the description and commit messages. */
  authorship?: string[];
  reports: string;
}

const HISTORY_LENGTH = 4000;

const RESULT_FORMAT = `Your final message is your report. To stop short instead, end it with exactly one of these:

{ "status": "question", "text": "<what you need to know>", "choices": ["<optional>", "<answers to pick from>"] }
{ "status": "blocked", "text": "<why this cannot be done honestly>" }

If the team should know something before you finish, write a line that starts with NOTICE: and it is posted at once. Do so rarely.`;

const ISOLATED_NETWORK = `You and the checks each have a network of your own. The only way out is the proxy in HTTPS_PROXY, which allows package registries and the hosts that the team has listed. It answers 403 for any other, which many tools show only as a failed connection, and the team is told. Do not look for a way round it: do without that host, or say that you are blocked.`;

const NO_SETUP_ENV = `The setup has credentials, such as for a private registry, which you do not get. If you need a new package from there, declare it in the project's manifest and lockfile and say so in your report. A person is then asked to let it be installed.`;

const ANSWER_FORMAT = `If the latest comment only asks something, or needs no change, change nothing and end with:

{ "status": "answer", "text": "<your answer>" }`;

const INSTALL_STATE = {
  pending: `Nothing is installed in the checkout yet, so that a question need not wait. If you can answer from reading alone, do. If you need to change or run anything, stop at once and say so in one line: you will be started again with everything installed, and whatever you changed before then is lost.`,
  done: `The checkout is fresh, and the install has run, so you can change and run things.`,
};

/** The templates come first. The service's own facts follow, so that no custom prompt can lose them. */
export async function workerPrompt(
  { config }: Pick<StageDeps, "config">,
  brief: Brief,
  input: WorkerPromptInput,
  limiter: PromptLimiter,
): Promise<{ system: string; prompt: string }> {
  const prompts = config.templates;
  const { dispatch, step, worktreePath } = input;
  const gaps = (dispatch.audit?.gaps ?? []).map((gap) => `- ${gap}`).join("\n");
  const variables = await limiter.variables({ ...brief, worktreePath, gaps });
  const note = step.note === null ? null : (await visibleMarkdown(step.note)).value;
  const parts = [
    prompts.render(`${step.role}.task`, variables),
    gaps && prompts.render("rework.addendum", variables),
    ...stepSections(prompts, dispatch, { ...step, note }, variables),
    input.attachments.section,
    ...(input.background ?? []),
    ...factsOf(input),
    step.readOnly
      ? ""
      : `To attach something to your report, such as measurements, put up to ${MOST_REPORT_FILES} short text files in ` +
        `${input.reports} ($COUNTERSIGN_REPORTS). They are no part of the change.`,
    ...(input.authorship ?? []),
    RESULT_FORMAT,
    step.role === PLANNER ? planFormat(config, dispatch) : "",
    dispatch.beforeReply && dispatch.round.attempts.length === 0 ? ANSWER_FORMAT : "",
    threadReplyFormat(dispatch, step),
    input.install ? INSTALL_STATE[input.install] : "",
  ];
  return {
    system: prompts.render(`${step.role}.system`, variables),
    prompt: await limiter.prompt(parts),
  };
}

export function environmentFacts({
  sealed,
  services = [],
}: Pick<WorkerPromptInput, "sealed" | "services">): string[] {
  return [
    sealed && ISOLATED_NETWORK,
    services.length > 0 &&
      "These services are running for this checkout. Leave them running, and do not start your own. The checks get " +
        `fresh ones, without the data that you put in these:\n${services.map((line) => `- ${line}`).join("\n")}`,
  ].flatMap((fact) => fact || []);
}

function factsOf(input: WorkerPromptInput): string[] {
  const { dispatch, conflicts, brokenSetup, submodules = [] } = input;
  const { round, checkpoint, delivery, audit, question } = dispatch;
  const { once, always, refused } = dispatch.permissions;
  const allowed = [...always, ...once];
  const crash = dispatch.run?.failures.at(-1);
  const reverted = dispatch.watched?.findLast(({ revert }) => revert);
  return [
    ...environmentFacts(input),
    input.hasSetupEnv && NO_SETUP_ENV,
    round.refusedHosts &&
      `So far, the network has refused:\n${fence(round.refusedHosts.map(({ host }) => host).join("\n"))}`,
    delivery && !delivery.unpassed
      ? "The checkout holds work on this issue that has passed an audit. Add what has been asked for since."
      : checkpoint &&
        !checkpoint.empty &&
        !audit &&
        "The checkout holds the work done on this issue so far. Carry on from it.",
    reverted &&
      `Earlier work on this issue was merged as ${reverted.commit}, and then reverted by ${reverted.revert}. ` +
        "Find out what was wrong with it, from those commits and the comments, and do not simply restore it.",
    // A resumed session knows the earlier attempts, but a new one does not.
    ...round.attempts.map(({ report, gaps }, index) => {
      if (!report.trim()) return null;
      const found = index + 2 < dispatch.attempt ? `\nIts audit found:\n${fence(gaps.join("\n"))}` : "";
      return `The report of attempt ${index + 1} was:\n${fence(shorten(report, HISTORY_LENGTH))}${found}`;
    }),
    ...(audit?.checks ?? [])
      .filter(({ status }) => status === "failed")
      .map(({ name, output }) => `In the last audit, the output of ${name} ended:\n${fence(output)}`),
    question && `You asked this, and any answer is in the latest comment:\n${fence(question)}`,
    round.taskChanged &&
      "The task has changed since the work so far was done. Read it again as it stands above, and make the work fit it.",
    submodules.length > 0 &&
      `These are submodules. Nothing that you change inside one can be committed:\n${fence(submodules.join("\n"))}`,
    checkpoint?.leftOut &&
      `Some of the earlier work could not be kept:\n${fence(leftOutLines(checkpoint.leftOut).join("\n"))}`,
    allowed.length > 0 && `A person has allowed you to use: ${allowed.join(", ")}.`,
    refused.length > 0 &&
      `A person has refused you these, so do without them or say that you are blocked: ${refused.join(", ")}.`,
    conflicts.length > 0 &&
      "Other people's commits were merged in, and conflict with the work so far in these files. Resolve each " +
        `so that both changes keep their purpose, and leave no conflict markers:\n${fence(conflicts.join("\n"))}`,
    crash && `The previous run did not finish. ${explain(crash)}`,
    brokenSetup && `The work so far may have broken the setup. ${explain(brokenSetup)}`,
  ].flatMap((fact) => fact || []);
}

function explain({ detail, output }: Failure): string {
  return output.trim() ? `${detail} Its output ended:\n${fence(output)}` : detail;
}
