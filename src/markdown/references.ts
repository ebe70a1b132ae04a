import { unescape } from "node:querystring";

// The things in plain text that make a tracker notify a person or touch another issue.

const MENTION = /(?<![a-z0-9])@(?=[\p{L}\p{N}_])/giu;
/** `!12` names a pull request on some hosts. Closing and reopening keywords act only on a number. */
const ISSUE_NUMBER = /([#!]|(?<![a-z0-9])GH-)(?=\d)/gi;
/** On any host, since a self-hosted server may be anywhere. */
const NUMBERED_PATH = /(\/(?:issues|pulls?|discussions))\/+(?=\d)/gi;
const WORKSPACE_PATH = /(linear\.app)(?:\.?(?::\d+)?)\/(?=[^/\s]*\/+(?:profiles|issue|project|document)\b)/gi;
const ISSUE_KEY = /(?<![a-z0-9])([a-z][a-z0-9]{0,9})-(?=\d)/gi;
/** Some hosts turn `[[URL]]` into a link or an image after parsing, so escaping it does not help. */
const DOUBLE_BRACKET = /\[(?=\[)/g;
const CLOSING_KEYWORD =
  /(?<![a-z])(?:(?:clos|resolv|complet)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?)(?![a-z])/i;

export function hasClosingKeyword(text: string): boolean {
  return CLOSING_KEYWORD.test(text);
}

/** `ENG-12` cannot be told from `UTF-8`, so it counts only where the passage has a closing keyword. */
export function hasReference(text: string, closing: boolean): boolean {
  return breakReferences(text, closing) !== text;
}

export function isTrackerUrl(url: URL): boolean {
  const address = unescape(url.hostname + url.pathname);
  return [NUMBERED_PATH, WORKSPACE_PATH].some((path) => address.search(path) !== -1);
}

/** Puts a space into each: `@ name`, `# 12`, `! 12`, `GH 12`. */
export function breakReferences(text: string, closing: boolean): string {
  const broken = text
    .replace(MENTION, "@ ")
    .replace(DOUBLE_BRACKET, "[ ")
    .replace(ISSUE_NUMBER, (prefix) => `${prefix.replace("-", "")} `)
    .replace(NUMBERED_PATH, "$1 ")
    .replace(WORKSPACE_PATH, "$1 ");
  return closing ? broken.replace(ISSUE_KEY, "$1 ") : broken;
}
