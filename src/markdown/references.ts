import { unescape } from "node:querystring";

// The things in plain text that make a tracker notify a person or touch another issue.

const MENTION = /(?<![a-z0-9])@(?=[\p{L}\p{N}_])/giu;
/** `!12` is a pull request on Gitea, which a closing keyword closes. */
const ISSUE_NUMBER = /([#!]|(?<![a-z0-9])GH-)(?=\d)/gi;
/** On any host, since GitHub Enterprise may be anywhere. */
const GITHUB_PATH = /(\/(?:issues|pulls?|discussions))\/+(?=\d)/gi;
const LINEAR_PATH = /(linear\.app)(?:\.?(?::\d+)?)\/(?=[^/\s]*\/+(?:profiles|issue|project|document)\b)/gi;
const LINEAR_ISSUE = /(?<![a-z0-9])([a-z][a-z0-9]{0,9})-(?=\d)/gi;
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
  return [GITHUB_PATH, LINEAR_PATH].some((path) => address.search(path) !== -1);
}

/** Puts a space into each: `@ name`, `# 12`, `GH 12`. */
export function breakReferences(text: string, closing: boolean): string {
  const broken = text
    .replace(MENTION, "@ ")
    .replace(ISSUE_NUMBER, (prefix) => `${prefix.replace("-", "")} `)
    .replace(GITHUB_PATH, "$1 ")
    .replace(LINEAR_PATH, "$1 ");
  return closing ? broken.replace(LINEAR_ISSUE, "$1 ") : broken;
}
