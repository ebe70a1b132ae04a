import { hasRole, type Language } from "../change/roles.js";
import { codeParts, type Guard, type Hit } from "./guard.js";
import type { FilePart } from "./input.js";
import { codeMatches, lineAt } from "./source-text.js";

const EXPORT: Record<Language, RegExp> = {
  js: /^export (?:async )?(?:function\*?|class|const|let) (\w{1,80})|^(?:module\.)?exports\.(\w{1,80}) ?=/,
  python: /^(?:async )?(?:def|class) ([A-Za-z]\w{0,80})/,
  go: /^func ([A-Z]\w{0,80})/,
  rust: /\bpub (?:async )?(?:fn|struct|enum) (\w{1,80})/,
  java: /\bpublic (?:final )?(?:class (\w{1,80})|static [\w<>[\]]{1,80} (\w{1,80})\()/,
};
/** These files export for the package's users, so their exports need no caller in the repo. */
const ENTRY_POINT = /(?:^|\/)(?:index\.\w+|__init__\.py|lib\.rs)$/;
/** Frameworks find what is decorated or annotated. */
const DECORATED = /(?:^|\n) *@[^\n]*\n *$/;
/** Each name costs a search of the whole tree. */
const MOST_NAMES = 20;

export const unusedCode: Guard = {
  kind: "unused_code",
  fact: "Nothing but tests refers to newly exported code",
  async find(input) {
    const sources = codeParts(input, "source");
    const uses = new Map<string, number>();
    for (const { head } of sources) {
      const text = head.uncommented.replace(/^(?:module\.exports|__all__) = [[{][^\]}]{0,2000}/gm, "");
      for (const [word] of text.matchAll(/\w+/g)) uses.set(word, (uses.get(word) ?? 0) + 1);
    }
    const seen = new Set(sources.map(({ file }) => file.path));
    const candidates = sources.flatMap(newExports).filter(({ name }) => uses.get(name) === 1);
    const unused: Hit[] = [];
    for (const { name, file, line } of candidates.slice(0, MOST_NAMES)) {
      const users = (await input.change.search("head", [name])).filter((path) => !seen.has(path));
      if (!users.some((path) => hasRole(path, "source", "manifest", "harness"))) unused.push({ file, line });
    }
    return unused;
  },
};

function newExports({ file, language, base, head, addedLines }: FilePart): (Hit & { name: string })[] {
  if (!language || ENTRY_POINT.test(file.path)) return [];
  const nameOf = (match: RegExpExecArray): string => match.slice(1).join("");
  const old = new Set(codeMatches(base, EXPORT[language]).map(nameOf));
  return codeMatches(head, EXPORT[language])
    .filter(({ index }) => !DECORATED.test(head.code.slice(Math.max(0, index - 200), index)))
    .map((match) => ({ file, name: nameOf(match), line: lineAt(head, match.index) }))
    .filter(({ name, line }) => addedLines.has(line) && !old.has(name) && name !== "main");
}
