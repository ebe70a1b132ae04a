import { CommandFailed } from "../../common/errors.js";
import type { Prompter } from "../../config/init/interview.js";
import { stdinOf, type Terminal } from "../terminal.js";

/** Null without a terminal. */
export async function createPrompter(terminal: Terminal): Promise<Prompter | null> {
  const { stdout } = terminal;
  if (!("isTTY" in stdout && stdout.isTTY === true && stdinOf(terminal).isTTY)) return null;
  const { confirm, input, password, select } = await import("@inquirer/prompts");
  return {
    text: (message, suggested, validate) => input({ message, default: suggested, validate }).catch(rethrow),
    secret: (message, validate) => password({ message, validate }).catch(rethrow),
    choose: (message, choices, suggested) => select({ message, choices, default: suggested }).catch(rethrow),
    confirm: (message, suggested) => confirm({ message, default: suggested }).catch(rethrow),
  };
}

/** Inquirer reports Ctrl-C as an `ExitPromptError`. */
function rethrow(error: unknown): never {
  if (error instanceof Error && error.name === "ExitPromptError") throw new CommandFailed("Interrupted.");
  throw error;
}
