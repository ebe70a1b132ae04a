const MARK = "[redacted]";

/** Anything shorter turns up in ordinary text, and blanking it there would give it away. */
const SHORTEST_SECRET = 8;
const SHORTEST_FRAGMENT = 20;

/**
 * What is removed is the whole match, or the group that ends it. Each shape starts with a literal and
 * cannot fail after scanning past its own next start, which keeps the search linear.
 */
const SHAPES = [
  /gh[pousr]_[A-Za-z0-9]{30}\w*/g,
  /ghs_\d{1,20}_[\w.-]*[\w-]/g,
  /(?:github_pat|lin_api|lin_oauth|lin_wh)_\w{20}\w*/g,
  /(?:sk-ant|xox[abeprs])-[\w-]{20}[\w-]*/g,
  /whsec_[A-Za-z0-9+/]{20}[A-Za-z0-9+/=]*/g,
  /hooks\.slack(?:-gov)?\.com\/(?:services|triggers|workflows)\/([\w/-]+)/g,
  /authorization[\\"' ]{0,3}[:=][\\"' ]{0,4}(?:bearer|basic|token) ([\w.~+/=-]+)/gi,
  /authorization[\\"' ]{0,3}[:=][\\"' ]{0,4}([\w.~+/=-]{20}[\w.~+/=-]*)/gi,
  /:\/\/[^\s/:"]*:([^\s/"]+)(?=@)/g,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/g,
];

/** A string ends at the first quote after an even number of backslashes. The lazy search needs no stack. */
const JSON_STRING = /("(?:proxy-)?authorization"\s*:\s*)?(".*?(?<!\\)(?:\\\\)*")/gis;

type Span = [start: number, end: number];

/** Removes these secrets, however encoded, and whatever has the shape of a credential. JSON stays JSON. */
export function createRedactor(secrets: readonly string[]): (text: string) => string {
  const forms = [...new Set(secrets.filter(isLongEnough).flatMap(formsOf))];

  const tokens = secrets.filter((secret) => secret.length > SHORTEST_FRAGMENT && /^[\w.~+=-]+$/.test(secret));

  function redactPlain(text: string): string {
    const spans = [
      ...forms.flatMap((form) => findForm(text, form)),
      ...tokens.flatMap((token) => findFragments(text, token)),
      ...SHAPES.flatMap((shape) => findShape(text, shape)),
    ];
    return blankOut(text, spans);
  }

  // Each string is decoded first, so that a match can neither split an escape nor take a quote with it.
  function redactJsonString(_match: string, header: string | undefined, literal: string): string {
    if (header) return `${header}"${MARK}"`;
    const value = String(JSON.parse(literal));
    const redacted = redactPlain(value);
    return redacted === value ? literal : JSON.stringify(redacted);
  }

  return (text) => (isJson(text) ? text.replace(JSON_STRING, redactJsonString) : redactPlain(text));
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

function isLongEnough(secret: string): boolean {
  return secret.length >= SHORTEST_SECRET;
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

/** The ways in which a secret is written once it has been encoded or split into lines. */
export function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const base64 = [bytes.toString("base64"), ...[0, 1, 2].map((offset) => base64Within(bytes, offset))];
  return [
    secret,
    // Output is often read line by line, and a key has many.
    ...secret.split(/\r?\n/).filter(isLongEnough),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    new URLSearchParams({ "": secret }).toString().slice(1),
    ...base64,
    ...base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_")),
  ];
}

/** The characters that `bytes` alone decide when they are encoded after others, as in `user:password`. */
function base64Within(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}

function findForm(text: string, form: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + form.length)) {
    spans.push([at, at + form.length]);
  }
  return spans;
}

/** What is left of a token when text was cut short, at either end, before it got here. */
function findFragments(text: string, token: string): Span[] {
  const starts = findForm(text, token.slice(0, SHORTEST_FRAGMENT)).map(([start, end]): Span => {
    while (end - start < token.length && text[end] === token[end - start]) end += 1;
    return [start, end];
  });
  const ends = findForm(text, token.slice(-SHORTEST_FRAGMENT)).map(([start, end]): Span => {
    while (end - start < token.length && text[start - 1] === token.at(start - 1 - end)) start -= 1;
    return [start, end];
  });
  return [...starts, ...ends];
}

function findShape(text: string, shape: RegExp): Span[] {
  return Array.from(text.matchAll(shape), (match) => {
    const end = match.index + match[0].length;
    return [end - (match[1] ?? match[0]).length, end];
  });
}

/** Spans that overlap share one mark, so that no part of either is left. */
function blankOut(text: string, spans: Span[]): string {
  let result = "";
  let done = 0;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= done) result += text.slice(done, start) + MARK;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
