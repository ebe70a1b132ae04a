import { z } from "zod";
import type { Issue, IssueText } from "../../../dispatch/model/issue.js";
import { markerOf } from "../../forge/marker.js";
import { addressOf, sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { markRead } from "../../forge/sweep.js";
import { triageOf } from "../../forge/triage.js";
import { type AttributedComment, chooseText, factsOfMissing, textFactsOf } from "../../forge/trust.js";
import type { IssueFacts } from "../../tracker.js";
import { withConfiguredName } from "../api/renames.js";
import type { GitHubContext } from "../context.js";
import { type GitHubUser, repoAt } from "../names.js";
import { hasLabel, isAssignedTo, listedIssueSchema } from "../sweep/feeds.js";
import { issueOf, textOf } from "../webhooks/reduce.js";
import { listComments } from "./comments.js";

const fetchedIssueSchema = listedIssueSchema.extend({
  comments: z.number(),
  // Absent on servers without issue dependencies.
  issue_dependencies_summary: z.object({ total_blocked_by: z.number() }).nullish(),
});
const blockerSchema = z.object({ number: z.number(), state: z.string(), repository_url: z.string() });

type WriterCheck = (account: GitHubUser) => Promise<boolean>;

/** GitHub reports the maintain role as `write` and triage as `read`. On a public repo everyone has `read`. */
export async function hasWriteAccess(
  { api }: Pick<GitHubContext, "api">,
  repo: string,
  login: string,
): Promise<boolean> {
  const request = {
    route: "GET /repos/{owner}/{repo}/collaborators/{login}/permission",
    params: { login },
    reply: z.object({ permission: z.string() }),
  };
  const access = await nullOnStatus([404], api.call(repo, request));
  return access?.permission === "write" || access?.permission === "admin";
}

export async function readIssue(
  context: GitHubContext,
  issue: Issue,
  trusted: IssueText | null,
): Promise<IssueFacts> {
  const { api, config, repoNames } = context;
  // Marked first, so that the sweep picks up any comment that this read misses.
  await markRead(context, issue);
  const { repo } = addressOf(issue);
  const route = "GET /repos/{owner}/{repo}/issues/{number}";
  const fetched = await nullOnStatus([410], api.call(issue, { route, reply: fetchedIssueSchema }));
  const isHere = fetched !== null && String(fetched.id) === issue.id;
  const configured =
    isHere && !repoNames.some((name) => sameName(name, repo))
      ? await withConfiguredName(context, repoAt(fetched.repository_url))
      : repo;
  const repos = repoNames.filter((name) => sameName(name, configured));

  // The issue was deleted, or was transferred and GitHub redirected us to the new one.
  if (!isHere) return factsOfMissing(issue, trusted, repos);

  const { assignee } = await context.identity();
  const isWriter = checkEachOnce(context, repo);
  const current = textOf(fetched);
  const chosen = await chooseText(
    current,
    trusted,
    async () => fetched.user !== null && isWriter(fetched.user),
  );
  const comments = fetched.comments === 0 ? [] : await readComments(context, issue, isWriter);
  return {
    issue: issueOf(repo, { ...fetched, title: chosen.title }),
    ...textFactsOf(issue, { chosen, current }, comments),
    open: fetched.state === "open",
    assigned: isAssignedTo(fetched, assignee),
    labelled: hasLabel(fetched, config.label),
    repos,
    triage: triageOf(fetched.labels.map(({ name }) => name)),
    blockers: fetched.issue_dependencies_summary?.total_blocked_by ? await readBlockers(context, issue) : [],
  };
}

export async function isByTeam(context: GitHubContext, issue: Issue): Promise<boolean> {
  const route = "GET /repos/{owner}/{repo}/issues/{number}";
  const user = (await nullOnStatus([410], context.api.call(issue, { route, reply: fetchedIssueSchema })))
    ?.user;
  if (!user || (await context.identity()).is(user)) return false;
  return checkEachOnce(context, addressOf(issue).repo)(user);
}

async function readBlockers({ api }: GitHubContext, issue: Issue): Promise<string[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{number}/dependencies/blocked_by";
  const blockers = await nullOnStatus([404, 410], api.list(issue, { route, reply: blockerSchema }));
  return (blockers ?? [])
    .filter(({ state }) => state === "open")
    .map((blocker) => `${repoAt(blocker.repository_url)}#${blocker.number}`);
}

async function readComments(
  context: GitHubContext,
  issue: Issue,
  isWriter: WriterCheck,
): Promise<AttributedComment[]> {
  const us = await context.identity();
  const comments: AttributedComment[] = [];
  for (const { user, ...fields } of await listComments(context, issue)) {
    if (!user) continue;
    const comment = { ...fields, author: user.login };
    if (markerOf(comment.body) === null) {
      if (await isWriter(user)) comments.push({ ...comment, source: "team" });
      else if (user.type !== "Bot") comments.push({ ...comment, source: "outsider" });
    } else if (us.is(user)) comments.push({ ...comment, source: "service" });
  }
  return comments;
}

/** Caches for one read only, so that revoked access takes effect at the next. */
export function checkEachOnce(context: GitHubContext, repo: string): WriterCheck {
  const answers = new Map<number, boolean>();
  return async ({ id, login, type }) => {
    if (type === "Bot") return false;
    const answer = answers.get(id) ?? (await hasWriteAccess(context, repo, login));
    answers.set(id, answer);
    return answer;
  };
}
