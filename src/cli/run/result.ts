import { CommandFailed } from "../../common/errors.js";
import { shortenStart } from "../../common/text.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Issue } from "../../dispatch/model/issue.js";
import { asksPerson } from "../../dispatch/waits.js";
import type { Services } from "../../engine/services.js";
import { nextStep } from "../../messages/advice.js";
import { withGrade } from "../../messages/sections/grade.js";
import { sendCommand } from "../../operator/commands.js";
import { dispatchOf } from "../../operator/local-issues.js";
import { viewOf } from "../../operator/views.js";
import { forCommandLine } from "../../platforms/local/wording.js";
import { printable } from "../output/format.js";
import { type CommonOptions, print, type Terminal } from "../terminal.js";
import type { RunChoices } from "./setup/choices.js";

const SHOWN_OUTPUT_LENGTH = 3000;

/** Pauses the issues that are still running, and returns every issue's dispatch. */
export async function pauseUnfinished(services: Services, issues: Issue[]): Promise<Dispatch[]> {
  const dispatches: Dispatch[] = [];
  for (const issue of issues) {
    const dispatch = await dispatchOf(services.redis, issue);
    if (!dispatch) continue;
    const paused = dispatch.run ? (await sendCommand(services, dispatch, { verb: "pause" })).dispatch : null;
    dispatches.push(paused ?? dispatch);
  }
  return dispatches;
}

/** Prints the result, and fails unless all are done. */
export function printResult(
  terminal: Terminal,
  options: CommonOptions & { eachLine?: boolean },
  dispatches: Dispatch[],
  { configFile }: RunChoices,
): void {
  const items = dispatches.map(viewOf);
  print(terminal, options, options.eachLine ? { items } : items[0], () =>
    printable(
      dispatches
        .map(describe)
        .join("\n")
        .replace(/(`countersign \w+)/g, configFile === null ? "$1" : "$1 --local"),
    ),
  );
  if (dispatches.every(({ state }) => state === "done")) return;
  throw new CommandFailed("The work is not done.");
}

function describe(dispatch: Dispatch): string {
  const { issue, state, reason, delivery, target, brokenBase } = dispatch;
  const { identifier } = issue;
  if (state === "done")
    return `${withGrade(`${identifier} is done, on the branch ${delivery?.branch}.`, dispatch)} Read it with: git diff ${target?.baseBranch}...${delivery?.branch}`;
  const resume = `\`countersign resume ${identifier}\``;
  if (reason === "paused" && brokenBase)
    return [
      `${brokenBase.failure.detail} Its output ended:`,
      shortenStart(brokenBase.failure.output.trim(), SHOWN_OUTPUT_LENGTH),
      `${identifier} is paused, and its files are kept. Commit a fix to ${target?.baseBranch}, or supply what this machine lacks, and run ${resume}. If the command is wrong, start again with --check, or set the repo's commands in countersign.yaml.`,
    ].join("\n\n");
  if (reason === "paused")
    return `${identifier} is paused, and its files are kept. To continue, run ${resume}.`;
  if (asksPerson(reason))
    return `${identifier} waits for you. Run ${resume} to continue; in a terminal it asks you.`;
  return `${identifier} is ${state}. ${reason ? forCommandLine(nextStep(reason), identifier) : ""} ${resume} then continues.`;
}
