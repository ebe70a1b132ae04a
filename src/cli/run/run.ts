import { resolve } from "node:path";
import { addAbortSignal } from "node:stream";
import { SetupError } from "../../common/errors.js";
import { withInterruption } from "../../common/interruption.js";
import { readTextFile } from "../../config/text-file.js";
import { dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Issue, IssueText } from "../../dispatch/model/issue.js";
import { dispatchFiled } from "../../engine/intake/filed.js";
import type { Services } from "../../engine/services.js";
import { checkGit } from "../../git/version.js";
import { commandEvent } from "../../operator/commands.js";
import { fileTask, issueTextOf, MAX_TASK_LENGTH } from "../../operator/local-issues.js";
import { createDialog } from "../dialog.js";
import type { TickingTerminal } from "../output/ticker.js";
import type { SandboxOptions } from "../sandbox.js";
import { type CommonOptions, stdinOf, type Terminal } from "../terminal.js";
import { eachLine } from "./each-line.js";
import { follow } from "./follow.js";
import { pauseUnfinished, printResult } from "./result.js";
import { withSession } from "./session.js";
import { configOf, saveChoices } from "./setup/choices.js";
import { type ChoiceFlags, choose } from "./setup/choose.js";
import { prepare } from "./setup/prepare.js";
import { findUserRepo } from "./user-repo.js";

export interface RunOptions extends CommonOptions, SandboxOptions, ChoiceFlags {
  file?: string;
  workflow?: string;
  plan?: boolean;
  eachLine?: boolean;
  perHour: number;
}

/** The whole pipeline on the current repository, with no service, tracker or config file. */
export function run(terminal: TickingTerminal, options: RunOptions, words: string): Promise<void> {
  return withInterruption(async (signal) => {
    await checkGit();
    const userRepo = await findUserRepo(terminal);
    if (!userRepo) throw new SetupError("Run this inside a git repository.");
    const task = await readTask(terminal, options, words, signal);
    const dialog = createDialog(terminal, signal);
    const output = { dialog, ticker: terminal.ticker };
    const choices = await choose(terminal, dialog, userRepo, options);
    const config = await configOf(userRepo, choices, terminal.environment);
    const workflows = Object.keys(config.resolvedWorkflows);
    if (options.workflow !== undefined && !workflows.includes(options.workflow))
      throw new SetupError(`--workflow takes one of: ${workflows.join(", ")}.`);

    const prepared = await prepare(terminal, dialog, { userRepo, choices }, options);
    const dispatches = await withSession(terminal, userRepo, prepared, async (services) => {
      signal.throwIfAborted();
      await saveChoices(userRepo, "latest", choices);
      const start = async (text: IssueText): Promise<Issue> => {
        const issue = await fileTask(services.redis, { ...text, repo: choices.repo, labels: [] });
        if (!issue) throw new Error("A new key already had an issue.");
        await saveChoices(userRepo, issue.identifier, choices);
        await dispatch(services, issue, options);
        return issue;
      };
      if (options.eachLine) {
        const source = { input: stdinOf(terminal), task, perHour: options.perHour, start };
        return pauseUnfinished(services, await eachLine(services, output, source, signal));
      }
      const issue = await start(task);
      await follow(services, output, issue, signal);
      return pauseUnfinished(services, [issue]);
    });
    printResult(terminal, options, dispatches, choices);
  });
}

async function dispatch(services: Services, issue: Issue, { workflow, plan }: RunOptions): Promise<void> {
  if (workflow === undefined && !plan) return dispatchFiled(services, issue);
  const id = dispatchIdOf(issue);
  const event = commandEvent({ id, issue }, { verb: plan ? "plan" : "workflow", text: workflow });
  await services.dispatcher.apply(id, event.id, event);
}

async function readTask(
  terminal: Terminal,
  options: RunOptions,
  words: string,
  signal: AbortSignal,
): Promise<IssueText> {
  let text = words;
  if (options.file !== undefined) {
    if (words) throw new SetupError("Give the task as an argument or with --file, not both.");
    const file = resolve(terminal.cwd, options.file);
    text = (await readTextFile(file)) ?? "";
    if (!text.trim()) throw new SetupError(`${file} is missing or empty. Write the task in it.`);
  } else if (!words && !options.eachLine && !stdinOf(terminal).isTTY) {
    try {
      for await (const chunk of addAbortSignal(signal, stdinOf(terminal).setEncoding("utf8"))) {
        text += String(chunk);
        if (text.length > MAX_TASK_LENGTH) break;
      }
    } finally {
      signal.throwIfAborted();
    }
  }
  if (!text.trim()) throw new SetupError('Say what to do: countersign run "TASK", or --file FILE.');
  if (text.length > MAX_TASK_LENGTH)
    throw new SetupError(`The task is longer than ${MAX_TASK_LENGTH} characters. Shorten it.`);
  return issueTextOf(text);
}
