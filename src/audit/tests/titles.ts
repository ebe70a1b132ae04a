import type { Change, ChangedFile } from "../change/change.js";
import { languageOf, roleOf } from "../change/roles.js";
import type { Renamed } from "./renames.js";
import type { TestFiles } from "./test-files.js";
import { flatten, is, type Token, tokenize } from "./tokens.js";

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

/** Some versions of node:test escape a quotation mark twice. */
export function unescaped(name: string): string {
  return name.replaceAll("&quot;", '"');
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

/** By placeholder, or by position for those like `%s`. Empty where the name does not fit the template. */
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
export function onlyRetitles(change: Change, tests: TestFiles, renamed: Renamed): boolean {
  const titles = new Set([...tests.base, ...tests.head].flatMap(({ name, suites }) => [name, ...suites]));
  const isTitle = (file: ChangedFile, token: Token): boolean =>
    roleOf(file.path) === "test" && titles.has(token.text);
  return change.files.every((file) => {
    if (roleOf(file.path) === "doc") return true;
    if (file.status !== "modified" || file.opaque) return false;
    const [before, after] = [tokensOf(file, /^[ -]/), tokensOf(file, /^[ +]/)];
    return (
      before.length === after.length &&
      before.every((token, at) => {
        const other = after[at] ?? token;
        if (token.text === other.text || (isTitle(file, token) && isTitle(file, other))) return true;
        return token.kind === "word" && languageOf(file.path) !== null && renamed(token.text, other.text);
      })
    );
  });
}

function tokensOf({ path, hunks }: ChangedFile, side: RegExp): Token[] {
  const language = languageOf(path);
  return hunks.flatMap(({ text }) => {
    const lines = text.split("\n").filter((line) => side.test(line));
    const source = lines.map((line) => line.slice(1)).join("\n");
    // Nothing in a data file is a comment or mere formatting.
    if (language === null)
      return { kind: "string", text: source, line: 1, lastLine: 1, column: 0, children: [] };
    const tokens = tokenize(source, language);
    return flatten(language === "python" ? withoutIds(tokens) : tokens).filter(
      (token) => !is(token, ",") && !is(token, ")"),
    );
  });
}

/** pytest's `ids=` argument is the title of a table's cases. */
function withoutIds(tokens: Token[]): Token[] {
  let inIds = false;
  return tokens.flatMap((token, at) => {
    const starts = is(token, "ids") && is(tokens[at - 1], ",") && is(tokens[at + 1], "=");
    inIds = starts || (inIds && !is(token, ",") && !is(token, ")"));
    return inIds ? [] : [{ ...token, children: withoutIds(token.children) }];
  });
}
