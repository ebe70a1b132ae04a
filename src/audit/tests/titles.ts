import type { Change, Side } from "../change/change.js";
import { languageOf, roleOf } from "../change/roles.js";
import { unescaped } from "../checks/test-case.js";
import { parse } from "../syntax/parse.js";
import { field, prune, type SyntaxNode, type Token, tokensOf } from "../syntax/tree.js";
import { is } from "./body.js";
import type { Renamed } from "./renames.js";
import type { ChangedTests } from "./test-files.js";

export const PLACEHOLDER = /\$\{[^{}]{0,200}\}|\$[\w.#]+|%[a-zA-Z#$]/;

/** A generated test: the template of its title, and the name that a report gives one of its cases. */
interface Titled {
  template: string;
  name: string;
}

interface Value {
  text: string;
  /** Reports trim names, so a value at either end may have lost its spaces. */
  first: boolean;
  last: boolean;
}

/** Whether a reworded title still shows every value that the old one showed. */
export function showsSameValues(before: Titled, after: Titled): boolean {
  if (before.template === after.template) return false;
  const [old, now] = [valuesIn(before), valuesIn(after)];
  return old.size > 0 && [...old].every(([key, value]) => isSameValue(value, now.get(key)));
}

function isSameValue(one: Value, other: Value | undefined): boolean {
  if (!other) return false;
  const trimmed = ({ text }: Value): string => {
    const start = one.first || other.first ? text.trimStart() : text;
    return one.last || other.last ? start.trimEnd() : start;
  };
  return trimmed(one) === trimmed(other);
}

/** The values that a test's name fills into its template, keyed by placeholder, or by position for `%s`. Empty if it does not fit. */
function valuesIn({ template, name }: Titled): Map<string, Value> {
  const text = unescaped(name);
  const [opening = "", ...fragments] = template.split(PLACEHOLDER);
  const placeholders = template.match(new RegExp(PLACEHOLDER, "g")) ?? [];
  const values = new Map<string, Value>();
  if (!text.includes(opening)) return values;
  let [at, position] = [text.indexOf(opening) + opening.length, 0];
  for (const [index, placeholder] of placeholders.entries()) {
    const fragment = fragments[index] ?? "";
    const end = index === fragments.length - 1 ? text.lastIndexOf(fragment) : text.indexOf(fragment, at);
    if (end < at) return new Map();
    const key = /^(?:%[a-z]|\$\{\})$/i.test(placeholder) ? String(position++) : placeholder;
    values.set(key, { text: text.slice(at, end), first: at === 0, last: end === text.length });
    at = end + fragment.length;
  }
  return values;
}

/** Whether the change alters nothing but titles and names, so that every table has the rows that it had. */
export async function onlyRetitles(change: Change, tests: ChangedTests, renamed: Renamed): Promise<boolean> {
  const titles = new Set([...tests.base, ...tests.head].flatMap(({ name, suites }) => [name, ...suites]));
  const files = change.files.filter(({ path }) => roleOf(path) !== "doc");
  if (files.some(({ path, status, opaque }) => status !== "modified" || opaque || languageOf(path) === null))
    return false;
  for (const { path } of files) {
    const [before, after] = [await codeTokens(change, "base", path), await codeTokens(change, "head", path)];
    const isTitle = ({ text }: Token): boolean => roleOf(path) === "test" && titles.has(text);
    const matches = (token: Token, other = token): boolean =>
      token.text === other.text ||
      (isTitle(token) && isTitle(other)) ||
      (token.kind === "word" && renamed(token.text, other.text));
    if (!before || before.length !== after?.length || !before.every((token, at) => matches(token, after[at])))
      return false;
  }
  return true;
}

/** Null for a file that could not be read. */
async function codeTokens(change: Change, side: Side, path: string): Promise<Token[] | null> {
  const { root, reliable } = await parse(path, (await change.read(side, path)) ?? "");
  if (!reliable || change.unread.has(path) || /\.(?:vue|svelte)$/.test(path)) return null;
  // pytest's `ids=` argument holds the titles of a table's cases.
  const isIds = (node: SyntaxNode): boolean =>
    node.type === "keyword_argument" && field(node, "name")?.text === "ids";
  return tokensOf(prune([root], isIds)).filter((token) => !is(token, ","));
}
