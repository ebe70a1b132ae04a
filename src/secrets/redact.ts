import { formsOf } from "./known.js";
import { REDACTED, type TextSpan } from "./secret.js";
import { SHAPES } from "./shapes.js";

const SHORTEST_FRAGMENT = 20;

/** A string ends at the first quote after an even number of backslashes. The lazy search needs no stack. */
const JSON_STRING = /(".*?(?<!\\)(?:\\\\)*")/s;

/** Removes these secrets, however encoded, and whatever has the shape of a credential. JSON stays JSON. */
export function createRedactor(secrets: readonly string[]): (text: string) => string {
  const forms = formsOf(secrets);
  const tokens = secrets.filter((secret) => secret.length > SHORTEST_FRAGMENT && /^[\w.~+=-]+$/.test(secret));

  const spansIn = (text: string): TextSpan[] =>
    merged([
      ...forms.flatMap((form) => findForm(text, form)),
      ...tokens.flatMap((token) => findFragments(text, token)),
      ...SHAPES.flatMap((shape) => shape.find(text)).flatMap(({ span, parts = [span] }) => parts),
    ]);

  return (text) => (isJson(text) ? redactJson(text, spansIn) : blankOut(text, spansIn(text)));
}

/** The same, for secrets that are replaced when the config is reloaded. */
export function redactorFor(config: { secrets: readonly string[] }): (text: string) => string {
  let { secrets } = config;
  let redact = createRedactor(secrets);
  return (text) => {
    if (secrets !== config.secrets) redact = createRedactor((secrets = config.secrets));
    return redact(text);
  };
}

function isJson(text: string): boolean {
  if (!/^\s*[{["]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * The search sees the whole document with its strings decoded, since a secret may be known by the name before it.
 * Only the insides of strings change, so that a match can neither split an escape nor take a quote with it.
 */
function redactJson(json: string, spansIn: (text: string) => TextSpan[]): string {
  // The odd parts are the strings.
  const parts = json.split(JSON_STRING);
  const decoded = parts.map((part, index) => (index % 2 === 1 ? `"${String(JSON.parse(part))}"` : part));
  const spans = spansIn(decoded.join(""));
  let [offset, next] = [0, 0];
  return parts
    .map((part, index) => {
      const text = decoded[index] ?? "";
      const [from, to] = [offset + 1, offset + text.length - 1];
      offset += text.length;
      if (index % 2 === 0) return part;
      const inside: TextSpan[] = [];
      for (let span = spans[next]; span && span[0] < to; span = spans[++next]) {
        if (span[1] > from) inside.push([Math.max(span[0], from) - from, Math.min(span[1], to) - from]);
        if (span[1] > to) break;
      }
      const isHeader = /^"(?:proxy-)?authorization"$/i.test(parts[index - 2] ?? "");
      if (isHeader && parts[index - 1]?.trim() === ":") return `"${REDACTED}"`;
      return inside.length === 0 ? part : JSON.stringify(blankOut(text.slice(1, -1), inside));
    })
    .join("");
}

function findForm(text: string, form: string): TextSpan[] {
  const spans: TextSpan[] = [];
  for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + form.length)) {
    spans.push([at, at + form.length]);
  }
  return spans;
}

/** What is left of a token when text was cut short, at either end, before it got here. */
function findFragments(text: string, token: string): TextSpan[] {
  const starts = findForm(text, token.slice(0, SHORTEST_FRAGMENT)).map(([start, end]): TextSpan => {
    while (end - start < token.length && text[end] === token[end - start]) end += 1;
    return [start, end];
  });
  const ends = findForm(text, token.slice(-SHORTEST_FRAGMENT)).map(([start, end]): TextSpan => {
    while (end - start < token.length && text[start - 1] === token.at(start - 1 - end)) start -= 1;
    return [start, end];
  });
  return [...starts, ...ends];
}

/** Spans that overlap become one, so that no part of either is left. */
function merged(spans: TextSpan[]): TextSpan[] {
  const result: TextSpan[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

function blankOut(text: string, spans: TextSpan[]): string {
  let [result, done] = ["", 0];
  for (const [start, end] of spans) [result, done] = [result + text.slice(done, start) + REDACTED, end];
  return result + text.slice(done);
}
