import { isDummy, isDummyLogin } from "./dummies.js";
import type { Secret } from "./secret.js";

/** What secretlint lacks. The secret is the first group, or else the whole match. Every repeat is bounded. */
const TOKENS: [what: string, shape: RegExp][] = [
  [
    "a GitHub token",
    /\b(?:gh[pousr]_[A-Za-z0-9]{30}\w{0,255}|ghs_\d{1,20}_[\w.-]{20,2000}|github_pat_\w{20,255})/g,
  ],
  ["a Linear credential", /\blin_(?:api|oauth|wh)_\w{20,255}/g],
  ["an Anthropic API key", /\bsk-ant-[\w-]{20,255}/g],
  ["an OpenAI API key", /\bsk-(?:proj|svcacct|admin)-[\w-]{40,255}/g],
  ["a Slack credential", /\bxox[abeprs]-[\w-]{20,255}/g],
  ["a Slack credential", /hooks\.slack(?:-gov)?\.com\/(?:services|triggers|workflows)\/([\w/-]{30,255})/g],
  ["a webhook signing secret", /\bwhsec_[A-Za-z0-9+/]{20,255}={0,2}/g],
  ["an AWS access key id", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g],
  ["a Stripe key", /\b[sr]k_live_[A-Za-z0-9]{20,255}/g],
  ["a GitLab token", /\bglpat-[\w-]{20,255}/g],
];

const AUTHORIZATION =
  /authorization[\\"' \]]{0,3}[:=,][\\"'` ]{0,4}(bearer|basic|token) ([\w.~+/=-]{20,4000})/gi;
const URL_LOGIN = /:\/\/[^\s/:"'@]{0,100}:([^\s/"'@]{1,200})@([\w.-]{1,255})/g;

/** Unlike secretlint's rule, this takes short and encrypted keys, and keys joined from quoted lines. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-(?!----)){60,12000})-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;

export function findShapes(text: string): Secret[] {
  const tokens = TOKENS.flatMap(([what, shape]) =>
    Array.from(text.matchAll(shape), (match) => ({ what, value: match[1] ?? match[0] })),
  );
  const headers = [...text.matchAll(AUTHORIZATION)]
    .filter(([, scheme = "", value = ""]) => isRealHeader(scheme, value))
    .map(([, , value = ""]) => ({ what: "an Authorization header's credential", value }));
  const logins = [...text.matchAll(URL_LOGIN)]
    .filter(([, password = "", host = ""]) => !isDummyLogin(password, host))
    .map(([, value = ""]) => ({ what: "a password in a URL", value }));
  const keys = [...text.matchAll(PRIVATE_KEY)]
    .filter(([, body = ""]) => hasKeyMaterial(body))
    .map(([value]) => ({ what: "a private key", value }));
  return [...tokens.filter(({ value }) => !isDummyToken(value)), ...headers, ...logins, ...keys];
}

/** An AWS key id is all capitals and digits, and a real one may have few of the latter. */
function isDummyToken(value: string): boolean {
  return /^A[KS]IA/.test(value)
    ? /EXAMPLE|TEST|FAKE|DUMMY|ABCDEF|123456|(.)\1{4}/.test(value)
    : isDummy(value);
}

function isRealHeader(scheme: string, value: string): boolean {
  if (scheme.toLowerCase() !== "basic") return !isDummy(value);
  const login = Buffer.from(value, "base64").toString();
  return !isDummy(login.slice(login.indexOf(":") + 1));
}

export function hasKeyMaterial(text: string): boolean {
  return !text.includes("...") && keyLines(text).some((line) => new Set(line).size > 20);
}

/** The base64 lines of a key, which stay the same however it is indented or quoted. */
export function keyLines(text: string): string[] {
  return text.replace(/\\[rn]/g, "\n").match(/[A-Za-z0-9+/]{40,100}/g) ?? [];
}
