import { readFileSync } from "node:fs";
import type { Settings } from "./schema/settings.js";

const NAMED_TOKEN = /(?:token|key|secret|access|refresh)"\s{0,9}:\s{0,9}"([^"\\]+)"/gi;
/** Each CLI has a format of its own, so any long word that is not the name of a field counts too. */
const LONG_WORD = /([\w.~+/=-]{20,})("\s{0,9}:)?/g;

export function loginFiles({ agents }: Pick<Settings, "agents">): string[] {
  return Object.values(agents).flatMap((agent) => ("login" in agent && agent.login ? [agent.login] : []));
}

export function tokensInLogin(file: string): string[] {
  return tokensIn(readIfPossible(file));
}

export function tokensIn(text: string): string[] {
  const matches = [...text.matchAll(NAMED_TOKEN), ...text.matchAll(LONG_WORD)];
  return matches.flatMap(([, word, isFieldName]) => (word && !isFieldName ? [word] : []));
}

/** A node that runs no agents need not have the file. Other nodes report it when they check their agents. */
function readIfPossible(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
