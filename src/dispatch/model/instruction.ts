// The browser uses this file too, so it must import nothing heavy.
import { type Commanded, type Verb, VERBS } from "./events.js";

export type Instruction = Pick<Commanded, "verb" | "text">;

const SLASH_COMMAND = /^(?: *\r?\n)* {0,3}\/countersign(?:\s+(\S+)([\s\S]*)|\s*)$/i;

/** What a text that starts with `/countersign` asks for. Null for any other text. */
export function slashCommandIn(text: string): Instruction | null {
  const slash = SLASH_COMMAND.exec(text);
  return slash && { verb: verbNamed(slash[1] ?? "") ?? "unknown", text: (slash[2] ?? "").trim() };
}

export function verbNamed(word: string): Verb | undefined {
  return VERBS.find((verb) => verb === word.toLowerCase().replace(/[.!,:]$/, ""));
}
