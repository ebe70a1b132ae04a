import { type Instruction, slashCommandIn, verbNamed } from "../dispatch/model/instruction.js";
import { says } from "../markdown/read.js";

/** After a mention, these are the only commands that may be followed by arguments. */
const WITH_ARGUMENTS =
  /^(?:(approve) (always|once)[.!]?|(include) (\S*https?:\/\/\S+)|(audit) ([0-9a-f]{7,64})|(workflow) ([\w-]+)|(step) ((?:retry|skip|block|reopen|reroute) .*))$/is;
const INDENT = /^(?: {0,3}\t| {4})/;

/**
 * What a comment asks of the bot, or null if it is not for the bot. `addressed` means that the comment is known
 * to be for the bot whether or not it says so.
 */
export async function instructionIn(
  body: string,
  botNames: string[],
  addressed: boolean,
): Promise<Instruction | null> {
  const text = body.trim();
  const opening = new RegExp(`^(\\s*)((?:/countersign|${mentionPattern(botNames)}[,:]?)(\\s+))?`, "i");
  const [, indent = "", greeting = "", gap = ""] = opening.exec(body) ?? [];
  const isCode = leadsToCode(`\n\n${indent}`) || leadsToCode(gap);
  const slash = slashCommandIn(body);
  if (slash) return isCode ? { ...slash, verb: "unknown" } : slash;
  if (!addressed && !(await mentions(body, botNames))) return null;
  if (isCode) return { verb: "reply", text };

  const said = greeting.startsWith("@") ? text.slice(greeting.length) : text;
  const [, word = "", rest = ""] = WITH_ARGUMENTS.exec(said)?.filter((part) => part !== undefined) ?? [];
  const withArguments = verbNamed(word);
  if (withArguments) return { verb: withArguments, text: rest };
  const verb = verbNamed(said);
  return verb ? { verb, text: "" } : { verb: "reply", text };
}

/** A name inside a quotation or code does not count as a mention. */
export async function mentions(markdown: string, botNames: string[]): Promise<boolean> {
  return botNames.length > 0 && says(markdown, new RegExp(mentionPattern(botNames), "i"));
}

/** Whether this white space starts an indented code block. A fence or code span cannot pass for a command. */
function leadsToCode(gap: string): boolean {
  const lines = gap.split(/\r\n?|\n/);
  return lines.length > 2 && INDENT.test(lines.at(-1) ?? "");
}

function mentionPattern(botNames: string[]): string {
  const names = botNames.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return `(?<![\\w@./-])@(?:${names.join("|")})(?:\\[bot\\])?(?![\\w/-]|\\.\\w)`;
}
