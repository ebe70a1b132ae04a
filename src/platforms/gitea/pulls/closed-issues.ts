import type { Issue } from "../../../dispatch/model/issue.js";
import { says } from "../../../markdown/read.js";
import { sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { fetchIssue } from "../issues/requests.js";
import { issueOf } from "../issues/shapes.js";
import { fetchPull } from "./read.js";

const MOST_ISSUES = 20;
/** Gitea's default `CLOSE_KEYWORDS`. */
const KEYWORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? `;
const CLOSING = new RegExp(String.raw`${KEYWORD}([\w.-]+/[\w.-]+)?#([1-9]\d{0,8})\b`, "gi");

/** Gitea's API does not list them, so they are read from the pull request's text. */
export async function issuesClosedBy(context: GiteaContext, repo: string, number: number): Promise<Issue[]> {
  const { title, body } = await fetchPull(context, repo, number);
  const text = `${title}\n\n${body}`;
  const named = [...text.matchAll(CLOSING)].flatMap(([, name = repo, closed]) =>
    sameName(name, repo) ? [Number(closed)] : [],
  );
  const issues: Issue[] = [];
  for (const closed of [...new Set(named)].slice(0, MOST_ISSUES)) {
    if (!(await says(text, new RegExp(String.raw`${KEYWORD}\S*#${closed}\b`, "i")))) continue;
    const issue = await nullOnStatus([404], fetchIssue(context, repo, closed));
    if (issue && !issue.pull_request) issues.push(issueOf(issue));
  }
  return issues;
}
