import { randomBytes } from "node:crypto";
import type { z } from "zod";
import { SetupError } from "../../common/errors.js";
import type { EnvFile } from "./env-file.js";

/** A part of countersign.yaml. Keys that are undefined are left out. */
export type Section = Record<string, unknown>;

/** Gives true, or what is wrong. */
type Validate = (answer: string) => true | string;

/** Asks the user questions on the terminal. */
export interface Prompter {
  text(message: string, suggested: string | undefined, validate: Validate): Promise<string>;
  /** Nothing is echoed. */
  secret(message: string, validate: Validate): Promise<string>;
  choose<Value extends string>(message: string, choices: MenuItems<Value>, suggested?: Value): Promise<Value>;
  confirm(message: string, suggested: boolean): Promise<boolean>;
}

export type MenuItems<Value> = readonly { value: Value; name: string }[];

interface Question<Value> {
  message: string;
  /** As it would be typed, such as `--repo OWNER/NAME`. */
  flag: string;
  given: Value | undefined;
  /** The suggested answer, also used when there is no terminal. With neither, the flag is required. */
  fallback?: Value;
}

/** Gets each answer from its flag, or else from the person at the terminal. */
export class Interview<Flags> {
  constructor(
    readonly options: Flags,
    readonly prompter: Prompter | null,
    readonly env: EnvFile,
    readonly environment: Readonly<Record<string, string | undefined>>,
    readonly say: (...lines: string[]) => void,
  ) {}

  async text(question: Question<string> & { schema: z.ZodType<string> }): Promise<string> {
    const { message, flag, given, fallback, schema } = question;
    const answer =
      given ?? (await this.prompter?.text(message, fallback, validating(schema))) ?? fallbackOrFail(question);
    return parseAnswer(flag, answer, schema);
  }

  async choose<Value extends string>(
    question: Question<Value> & { choices: MenuItems<Value> },
  ): Promise<Value> {
    const { message, given, fallback, choices } = question;
    return given ?? (await this.prompter?.choose(message, choices, fallback)) ?? fallbackOrFail(question);
  }

  async confirm(question: Question<boolean>): Promise<boolean> {
    const { message, given, fallback = false } = question;
    return given ?? (await this.prompter?.confirm(message, fallback)) ?? fallbackOrFail(question);
  }

  has(variable: string): boolean {
    return Boolean(this.env.get(variable) || this.environment[variable]);
  }

  /** Makes sure that the .env will hold this variable, and returns a reference to it for the config. */
  async secret(variable: string, what: string): Promise<string> {
    const inherited = this.environment[variable]?.trim();
    const kept = this.env.get(variable);
    if (kept) {
      const clash =
        inherited && inherited !== kept ? " The environment has another, which wins where it is set." : "";
      this.say(`Using ${variable} from ${this.env.file}.${clash}`);
    } else if (inherited) {
      this.say(`Using ${variable} from the environment.`);
      this.env.add(variable, inherited);
    } else if (this.prompter) {
      this.env.add(variable, await askSecret(this.prompter, what));
    } else {
      throw new SetupError(
        `There is no terminal to ask for ${what}. Set ${variable} in the environment or in ${this.env.file}.`,
      );
    }
    return reference(variable);
  }

  /** As `secret`, but makes up a value if there is none yet. */
  async generatedSecret(variable: string, what: string): Promise<string> {
    if (this.has(variable)) return this.secret(variable, what);
    this.env.add(variable, randomBytes(32).toString("hex"));
    return reference(variable);
  }
}

export async function askSecret(prompter: Prompter, what: string): Promise<string> {
  const isOneWord: Validate = (answer) => /^\S+$/.test(answer.trim()) || "Paste it whole, as one word.";
  return (await prompter.secret(`Paste ${what} (it is not shown):`, isOneWord)).trim();
}

/** Keeps a path or URL from being read as a variable. */
export function literal(text: string): string {
  return text.replaceAll("${", () => "$${");
}

export function reference(variable: string): string {
  return `\${${variable}}`;
}

export function parseAnswer<Value>(flag: string, answer: string, schema: z.ZodType<Value>): Value {
  const { data, error } = schema.safeParse(answer.trim());
  if (error) throw new SetupError(`${flag.replace(/ .*/, "")}: ${error.issues[0]?.message}`);
  return data;
}

function validating(schema: z.ZodType): Validate {
  return (answer) => schema.safeParse(answer.trim()).error?.issues[0]?.message ?? true;
}

function fallbackOrFail<Value>({ message, flag, fallback }: Question<Value>): Value {
  if (fallback !== undefined) return fallback;
  throw new SetupError(`There is no terminal to ask: ${message}\nGive ${flag}.`);
}
