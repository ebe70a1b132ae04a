import { CommandFailed, stdinOf, type Terminal } from "../terminal.js";

/** Gives true, or what is wrong. */
export type Validate = (answer: string) => true | string;

/** Asks the user questions on the terminal. */
export interface Prompter {
  text(message: string, suggested: string | undefined, validate: Validate): Promise<string>;
  /** Nothing is echoed. */
  secret(message: string, validate: Validate): Promise<string>;
  choose<Value extends string>(message: string, choices: MenuItems<Value>, suggested?: Value): Promise<Value>;
  confirm(message: string, suggested: boolean): Promise<boolean>;
}

export type MenuItems<Value> = readonly { value: Value; name: string }[];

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
