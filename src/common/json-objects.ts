import { messageOf } from "./errors.js";

const MAX_DEPTH = 64;
const MAX_FRAGMENTS = 5000;

/** A stretch of text that starts as JSON and holds at least one key: an object, or an array around one. */
export type JsonFragment = { start: number; end: number } & (
  | { kind: "value"; value: unknown }
  /** `flaw` completes a sentence about the fragment. */
  | { kind: "malformed"; flaw: string }
  /** The rest of the text, so always the last. `flaw` completes a sentence about the text. */
  | { kind: "unread"; flaw: string }
);

interface JsonToken {
  kind: "open" | "close" | "key" | "string" | "cut-string" | "filler" | "other";
  /** For a key, without its colon. */
  text: string;
  start: number;
  end: number;
}

/**
 * Finds the top-level JSON in prose, in time linear in its length. Nothing is repaired, and nothing
 * is taken from inside a fragment, however broken: an inner object may say the opposite of the whole.
 */
export function findJsonFragments(text: string): JsonFragment[] {
  const fragments: JsonFragment[] = [];
  const opener = /[{[]/g;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const proseEnd = endOfProse(text, match.index);
    if (proseEnd !== undefined) {
      opener.lastIndex = proseEnd;
      continue;
    }
    const fragment =
      fragments.length < MAX_FRAGMENTS
        ? readFragment(text, match.index)
        : unread(text, match.index, `holds more than ${MAX_FRAGMENTS} pieces of JSON`);
    fragments.push(fragment);
    opener.lastIndex = fragment.end;
  }
  return fragments;
}

/** A bracket counts as prose unless valid JSON leads from it to a key. For prose, returns where to resume. */
function endOfProse(text: string, start: number): number | undefined {
  let depth = 0;
  let previous: JsonToken | undefined;
  for (const token of tokens(text, start)) {
    if (previous?.text === "{") {
      const keyCutShort = token.kind.endsWith("string") && token.end === text.length;
      if (token.kind === "key" || keyCutShort) return undefined;
      if (token.kind !== "close") return token.start;
    }
    if (token.kind === "other" || token.kind === "key" || token.kind === "cut-string") {
      // What looked like a string may have been a stray quote, followed by the start of real JSON.
      return previous?.kind === "string" ? previous.start : token.start;
    }
    if (token.kind === "open") depth++;
    if (token.kind === "close" && --depth === 0) return token.end;
    previous = token;
  }
  return text.length;
}

function readFragment(text: string, start: number): JsonFragment {
  let depth = 0;
  let deepest = 0;
  for (const { kind, end } of tokens(text, start)) {
    if (kind === "open") deepest = Math.max(deepest, ++depth);
    if (kind !== "close" || --depth > 0) continue;
    if (deepest > MAX_DEPTH) return malformed(start, end, `is nested more than ${MAX_DEPTH} levels deep`);
    if (isMember(text, start, end)) return malformed(start, end, "is inside an object that is not JSON");
    return parse(text, start, end);
  }
  return unread(text, start, "opens a JSON object or array that it never closes");
}

/** Catches wrappers that pass for prose, such as `{ draft: … }` and `{ 'draft': …, 'final': … }`. */
function isMember(text: string, start: number, end: number): boolean {
  const between = /(?<=:\s*)/y;
  const rest = /\s*(?:,\s*)?\}|\s*,\s*["']?\w+["']?\s*:/y;
  between.lastIndex = start;
  rest.lastIndex = end;
  return between.test(text) && rest.test(text);
}

function parse(text: string, start: number, end: number): JsonFragment {
  const source = text.slice(start, end);
  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    return malformed(start, end, `is not valid JSON (${messageOf(error).replaceAll(/\s+/g, " ")})`);
  }
  const key = repeatedKey(source);
  if (key !== undefined) return malformed(start, end, `repeats the key ${key.slice(0, 80)}`);
  return { kind: "value", start, end, value };
}

/** `JSON.parse` silently keeps the last of two equal keys. `json` must be valid. */
function repeatedKey(json: string): string | undefined {
  const scopes: Set<unknown>[] = [];
  for (const token of tokens(json, 0)) {
    if (token.kind === "open") scopes.push(new Set());
    if (token.kind === "close") scopes.pop();
    if (token.kind !== "key") continue;
    const key: unknown = JSON.parse(token.text);
    if (scopes.at(-1)?.has(key)) return token.text;
    scopes.at(-1)?.add(key);
  }
  return undefined;
}

function unread(text: string, start: number, flaw: string): JsonFragment {
  return { kind: "unread", start, end: text.length, flaw };
}

function malformed(start: number, end: number, flaw: string): JsonFragment {
  return { kind: "malformed", start, end, flaw };
}

/** Accepts any text. A string with no closing quote ends with its line, so no match ever backtracks far. */
function* tokens(text: string, from: number): Generator<JsonToken> {
  const pattern = /([{[])|([}\]])|("(?:[^"\\\n]+|\\.)*("?))(\s*:)?|(,|-?\d[\d.eE+-]*|true|false|null)|\S/g;
  pattern.lastIndex = from;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [whole, open, close, string, closingQuote, colon, filler] = match;
    const span = { text: string ?? whole, start: match.index, end: pattern.lastIndex };
    if (open) yield { kind: "open", ...span };
    else if (close) yield { kind: "close", ...span };
    else if (closingQuote) yield { kind: colon ? "key" : "string", ...span };
    else if (string) yield { kind: "cut-string", ...span };
    else yield { kind: filler ? "filler" : "other", ...span };
  }
}
