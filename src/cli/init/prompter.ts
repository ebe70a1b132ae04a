import { CommandFailed, stdinOf, type Terminal } from "../terminal.js";

/** Gives true, or what is wrong. */
export type Validate = (answer: string) => true | string;

/** Asks the user questions on the terminal. */
export interface Prompter {
  text(message: string, suggestion: string | undefined, validate: Validate): Promise<string>;
  /** Nothing is echoed. */
  secret(message: string, validate: Validate): Promise<string>;
  choose<Value extends string>(
    message: string,
    choices: MenuItems<Value>,
    suggestion?: Value,
  ): Promise<Value>;
  confirm(message: string, suggestion: boolean): Promise<boolean>;
}

export type MenuItems<Value> = readonly { value: Value; name: string }[];

/** Null without a terminal. */
export async function createPrompter(terminal: Terminal): Promise<Prompter | null> {
  const { stdout } = terminal;
  if (!("isTTY" in stdout && stdout.isTTY === true && stdinOf(terminal).isTTY)) return null;
  const { confirm, input, password, select } = await import("@inquirer/prompts");
  return {
    text: (message, suggestion, validate) =>
      failOnInterrupt(input({ message, default: suggestion, validate })),
    secret: (message, validate) => failOnInterrupt(password({ message, validate })),
    choose: (message, choices, suggestion) =>
      failOnInterrupt(select({ message, choices, default: suggestion })),
    confirm: (message, suggestion) => failOnInterrupt(confirm({ message, default: suggestion })),
  };
}

async function failOnInterrupt<Answer>(question: Promise<Answer>): Promise<Answer> {
  try {
    return await question;
  } catch (error) {
    if (error instanceof Error && error.name === "ExitPromptError") throw new CommandFailed("Interrupted.");
    throw error;
  }
}
