import { isDummy, isDummyLogin } from "./dummies.js";
import { findPrivateKeys } from "./private-keys.js";
import type { Match } from "./secret.js";

export interface Shape {
  what: string;
  find(text: string): Match[];
}

export const PRIVATE_KEY: Shape = { what: "a private key", find: findPrivateKeys };

const SHORTEST_TOKEN = 24;
/** Only the start of a match is judged, since text that follows a token says nothing about the token. */
const LONGEST_JUDGED = 255;

/**
 * The one list, for the scan and for the redactor. Each pattern starts with a literal and cannot fail after reading
 * past its own next start, which keeps the search linear. `x{20}x*` needs no stack, where `x{20,}` does.
 */
export const SHAPES: Shape[] = [
  token("a GitHub token", /gh[pousr]_[A-Za-z0-9]{30}\w*|ghs_\d{1,20}_[\w.-]*[\w-]|github_pat_\w{20}\w*/g),
  token("a GitLab token", /gl(?:pat|dt|rt|ptt)-[\w-]{20}[\w-]*/g),
  token("a Linear credential", /lin_(?:api|oauth|wh)_\w{20}\w*/g),
  token("an Anthropic API key", /sk-ant-[\w-]{20}[\w-]*/g),
  token("an OpenAI API key", /sk-(?:(?:proj|svcacct|admin)-[\w-]{40}[\w-]*|\w{20}T3BlbkFJ\w{20}\w*)/g),
  token("a Google credential", /AIza[\w-]{35}(?![\w+/-])|GOCSPX-[\w-]{28}[\w-]*|ya29\.[\w-]{50}[\w-]*/g),
  token("a Slack credential", /(?:xox[abeoprs]|xapp)-[\w-]{20}[\w-]*/g),
  token("a webhook signing secret", /whsec_[A-Za-z0-9+/]{20}[A-Za-z0-9+/]*={0,2}/g),
  token("a Stripe key", /[sr]k_live_[A-Za-z0-9]{20}[A-Za-z0-9]*/g),
  token("an npm token", /npm_[A-Za-z0-9]{36}[A-Za-z0-9]*/g),
  token("a SendGrid API key", /SG\.[\w-]{16,32}\.[\w-]{32}[\w-]*/g),
  token("a Shopify token", /shp(?:at|ca|pa|ss)_[A-Za-z0-9]{32}[A-Za-z0-9]*/g),
  token("a 1Password token", /ops_ey[\w+/-]{100}[\w+/-]*={0,2}/g),
  // An AWS key id has only capitals and digits, often few digits, so `isDummy` would misjudge it.
  shape(
    "an AWS access key id",
    /A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])/g,
    (value, match) => startsWord(match) && !/EXAMPLE|TEST|FAKE|DUMMY|ABCDEF|123456|(.)\1{4}/.test(value),
  ),
  shape(
    "an AWS secret access key",
    /secret[_-]?access[_-]?key[\\"'\]]{0,3}\s{0,80}(?:=>|:=|[:=])\s{0,80}[\\"'`]{0,3}([a-z0-9+/]{40})(?![a-z0-9])/gi,
    (value) => !isDummy(value),
  ),
  shape(
    "a Slack webhook",
    /hooks\.slack(?:-gov)?\.com\/(?:services|triggers|workflows)\/([\w/-]+)/gi,
    (value) => value.length >= 30 && !isDummy(value),
  ),
  shape(
    "an Authorization header's credential",
    /authorization[\\"' \]]{0,5}[:=,][\\"'` ]{0,4}(?:bearer|basic|token) ([\w.~+/=-]{20}[\w.~+/=-]*)/gi,
    (value, [header]) => !isDummy(/basic /i.test(header) ? passwordInBasic(value) : value),
  ),
  shape(
    "a password in a URL",
    /:\/\/[^\s/:"'@]{0,100}:([^\s/"'@]{1,200})(?=@([\w.-]{1,255}))/g,
    (password, [, , host = ""]) => !isDummyLogin(password, host),
  ),
  PRIVATE_KEY,

  // These looser patterns are common in harmless code, so they are redacted but fail no audit.
  shape(
    "an Authorization header's credential",
    /authorization[\\"' ]{0,3}[:=][\\"' ]{0,4}(?:(?:bearer|basic|token) |(?=[\w.~+/=-]{20}))([\w.~+/=-]+)/gi,
    () => false,
  ),
  shape("a password in a URL", /:\/\/[^\s/:"]*:([^\s/"]+)(?=@)/g, () => false),
];

/** The secret is the whole match, or the first group, which ends it. */
function shape(
  what: string,
  pattern: RegExp,
  isReal: (value: string, match: RegExpExecArray) => boolean,
): Shape {
  return {
    what,
    find: (text) =>
      Array.from(text.matchAll(pattern), (match) => {
        const [value, end] = [match[1] ?? match[0], match.index + match[0].length];
        return {
          span: [end - value.length, end],
          isReal: () => isReal(value.slice(0, LONGEST_JUDGED), match),
        };
      }),
  };
}

/** A vendor's token, which is known by its prefix. */
function token(what: string, pattern: RegExp): Shape {
  return shape(
    what,
    pattern,
    (value, match) => value.length >= SHORTEST_TOKEN && startsWord(match) && !isDummy(value),
  );
}

/** A prefix in the middle of a word is a coincidence. An escape or a colour code before it is not a word. */
function startsWord({ input, index }: RegExpExecArray): boolean {
  const before = input.slice(Math.max(0, index - 12), index);
  return !/[A-Za-z0-9]$/.test(before) || /(?:\\[nrt]|\\u[\da-f]{4}|%[\da-f]{2}|\[[\d;]*m)$/i.test(before);
}

function passwordInBasic(encoded: string): string {
  const login = Buffer.from(encoded, "base64").toString();
  return login.slice(login.indexOf(":") + 1);
}
