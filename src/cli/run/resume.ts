import { CommandFailed, SetupError } from "../../common/errors.js";
import { withInterruption } from "../../common/interruption.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { hasEnded } from "../../dispatch/model/states.js";
import type { Services } from "../../engine/services.js";
import { checkGit } from "../../git/version.js";
import { sendCommand } from "../../operator/commands.js";
import { dispatchOf } from "../../operator/local-issues.js";
import { listDispatches } from "../../store/dispatches/queries.js";
import { dispatchFor, runVerb } from "../commands/dispatches.js";
import { createDialog } from "../dialog.js";
import type { TickingTerminal } from "../output/ticker.js";
import type { SandboxOptions } from "../sandbox.js";
import { type CommonOptions, localRuns, withCliServices } from "../terminal.js";
import { currentPosition, follow } from "./follow.js";
import { pauseUnfinished, printResult } from "./result.js";
import { withSession } from "./session.js";
import { loadChoices } from "./setup/choices.js";
import { configFileFor } from "./setup/choose.js";
import { prepare } from "./setup/prepare.js";

const SEARCHED = 200;

/** For a service's issue this only sends the command. The work of a `run` continues in this process. */
export async function resume(
  terminal: TickingTerminal,
  given: CommonOptions & SandboxOptions,
  wanted: string | undefined,
): Promise<void> {
  const options = { ...given, local: given.local === true || wanted === undefined };
  const runs = await localRuns(terminal, options);
  if (!runs && !options.sandbox)
    throw new SetupError("--no-sandbox is for the work of `run`. A service's sandbox is set in its config.");
  if (!runs) return runVerb(terminal, options, { verb: "resume", issue: wanted ?? "", text: "" });

  await checkGit();
  const { userRepo, latest } = runs;
  const found = await withCliServices(terminal, options, (services) =>
    wanted === undefined ? newestUnfinished(services) : dispatchFor(services, wanted),
  );
  const { issue } = found;
  // A sub-issue has no saved choices, so it uses the latest run's, with its own base branch.
  const saved = (await loadChoices(userRepo, issue.identifier)) ?? {
    ...latest,
    base: found.target?.baseBranch ?? latest.base,
  };
  // A run that began without a config may have stopped because it needs one, such as for `network.allow`.
  const root = await userRepo.own.line(["rev-parse", "--show-toplevel"], { expect: [128] });
  const choices = {
    ...saved,
    configFile: saved.configFile ?? configFileFor(terminal, root || terminal.cwd, options.config),
  };
  const dispatches = await withInterruption(async (signal) => {
    const dialog = createDialog(terminal, signal);
    const prepared = await prepare(terminal, dialog, { userRepo, choices }, options);
    return withSession(terminal, userRepo, prepared, async (services) => {
      const dispatch = (await dispatchOf(services.redis, issue)) ?? found;
      const seen = await currentPosition(services, dispatch);
      if (dispatch.reason === "paused") await sendCommand(services, dispatch, { verb: "resume" });
      // Show the last comment again, since it says what the dispatch waits for.
      else seen.comments = Math.max(0, seen.comments - 1);
      await follow(services, { dialog, ticker: terminal.ticker }, issue, signal, { seen });
      return pauseUnfinished(services, [issue]);
    });
  });
  printResult(terminal, options, dispatches, choices);
}

async function newestUnfinished({ redis }: Services): Promise<Dispatch> {
  const { items } = await listDispatches(redis, { limit: SEARCHED });
  if (items.length === 0) throw new SetupError("No run has been started in this repository.");
  const dispatch = items.find(({ state }) => !hasEnded(state));
  if (dispatch) return dispatch;
  throw new CommandFailed("There is nothing to resume: every run has ended. `countersign list` shows them.");
}
