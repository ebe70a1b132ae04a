import type { Nodes } from "mdast";
import { type Instruction, slashCommandIn, verbNamed } from "../dispatch/instruction.js";
import { isTooIntricate, withinBudget } from "../messages/effort.js";
import { parseMarkdown } from "../messages/markdown.js";

/** After a mention, only these are commands although more words follow. */
const WITH_ARGUMENTS =
  /^(?:(approve) (always|once)[.!]?|(workflow) ([\w-]+)|(step) ((?:retry|skip|block|reopen|reroute) .*))$/is;
const NOT_SPOKEN = new Set<Nodes["type"]>(["blockquote", "code", "inlineCode", "html"]);

/**
 * What a comment asks of the bot, or null if it is not for the bot. `addressed` means that the comment is known
 * to be for the bot whether or not it says so.
 */
export function instructionIn(body: string, botNames: string[], addressed: boolean): Instruction | null {
  const slash = slashCommandIn(body);
  if (slash) return slash;
  if (!addressed && !mentions(body, botNames)) return null;

  const text = body.trim();
  const said = text.replace(new RegExp(`^${mentionPattern(botNames)}[,:]?\\s+`, "i"), "");
  const [, word = "", rest = ""] = WITH_ARGUMENTS.exec(said)?.filter((part) => part !== undefined) ?? [];
  const withArguments = verbNamed(word);
  if (withArguments) return { verb: withArguments, text: rest };
  const verb = verbNamed(said);
  return verb ? { verb, text: "" } : { verb: "reply", text };
}

/** A name in a quotation or in code is talked about, not talked to. */
export function mentions(markdown: string, botNames: string[]): boolean {
  const mention = new RegExp(mentionPattern(botNames), "i");
  if (botNames.length === 0 || !mention.test(markdown)) return false;
  const said = isTooIntricate(markdown) ? undefined : withinBudget(() => spoken(parseMarkdown(markdown)));
  return mention.test(said ?? roughlySpoken(markdown));
}

function mentionPattern(botNames: string[]): string {
  const names = botNames.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return `(?<![\\w@./-])@(?:${names.join("|")})(?:\\[bot\\])?(?![\\w/-]|\\.\\w)`;
}

function spoken(node: Nodes): string {
  if (NOT_SPOKEN.has(node.type)) return " ";
  if (node.type === "text") return node.value;
  return "children" in node ? ` ${node.children.map(spoken).join("")} ` : " ";
}

/** For text that would take the parser too long, such as a pasted log: only the opening paragraph counts. */
function roughlySpoken(markdown: string): string {
  const [opening = ""] = markdown.replace(/^\s*\n/, "").split(/\n\s*\n|```|~~~|^(?: {0,3}>| {4}|\t)/m, 1);
  return opening.replace(/`[^`]*`/g, " ");
}
