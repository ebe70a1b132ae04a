import { z } from "zod";
import type {
  Issue,
  IssueText,
  OutsiderComment,
  OwnComment,
  TaskComment,
} from "../../../dispatch/model/issue.js";
import { isSameText } from "../../../dispatch/model/task-changes.js";
import { markerOf } from "../../forge/marker.js";
import { addressOf, commentUrl, sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { triageOf } from "../../forge/triage.js";
import type { IssueFacts } from "../../tracker.js";
import { configuredName } from "../api/renames.js";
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

const READ_TTL_MS = 90 * 24 * 3_600_000;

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

/** Whether a dispatch has read this issue. Nothing on GitHub shows that an issue was dispatched by a mention. */
export async function wasRead({ shared }: GitHubContext, issueId: string): Promise<boolean> {
  return (await shared.get(readKey(issueId))) !== null;
}

export function markRead({ shared }: GitHubContext, issueId: string): Promise<void> {
  return shared.set(readKey(issueId), "yes", READ_TTL_MS);
}

function readKey(issueId: string): string {
  return `github:read:${issueId}`;
}

export async function readIssue(
  context: GitHubContext,
  issue: Issue,
  trusted: IssueText | null,
): Promise<IssueFacts> {
  const { api, config, repoNames } = context;
  // Marked first, so that the sweep picks up any comment that this read misses.
  await markRead(context, issue.id);
  const { repo } = addressOf(issue);
  const route = "GET /repos/{owner}/{repo}/issues/{number}";
  const fetched = await nullOnStatus([410], api.call(issue, { route, reply: fetchedIssueSchema }));
  const isHere = fetched !== null && String(fetched.id) === issue.id;
  const configured =
    isHere && !repoNames.some((name) => sameName(name, repo))
      ? await configuredName(context, repoAt(fetched.repository_url))
      : repo;
  const repos = repoNames.filter((name) => sameName(name, configured));

  // The issue was deleted, or was transferred and GitHub redirected us to the new one.
  if (!isHere) {
    const task = { title: issue.title, description: "", ...trusted, remarks: [] };
    return {
      issue,
      task,
      open: false,
      assigned: false,
      labelled: false,
      repos,
      triage: triageOf([]),
      blockers: [],
    };
  }

  const { assignee } = await context.identity();
  const isWriter = checkEachOnce(context, repo);
  const text = await chooseText(textOf(fetched), trusted, fetched.user, isWriter);
  const { remarks, own, outsiders } =
    fetched.comments === 0
      ? { remarks: [], own: [], outsiders: [] }
      : await readComments(context, issue, isWriter);
  return {
    issue: issueOf(repo, { ...fetched, title: text.title }),
    task: { ...text, remarks },
    ...(own.length > 0 && { ownComments: own }),
    ...(outsiders.length > 0 && { outsiderComments: outsiders }),
    ...(!isSameText(text, textOf(fetched)) && { rewritten: true }),
    open: fetched.state === "open",
    assigned: isAssignedTo(fetched, assignee),
    labelled: hasLabel(fetched, config.label),
    repos,
    triage: triageOf(fetched.labels.map(({ name }) => name)),
    blockers: fetched.issue_dependencies_summary?.total_blocked_by ? await readBlockers(context, issue) : [],
  };
}

async function readBlockers({ api }: GitHubContext, issue: Issue): Promise<string[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{number}/dependencies/blocked_by";
  const blockers = await nullOnStatus([404, 410], api.list(issue, { route, reply: blockerSchema }));
  return (blockers ?? [])
    .filter(({ state }) => state === "open")
    .map((blocker) => `${repoAt(blocker.repository_url)}#${blocker.number}`);
}

/** An issue's author can edit it without write access, so changed text is used only if the author has access. */
async function chooseText(
  current: IssueText,
  trusted: IssueText | null,
  author: GitHubUser | null,
  isWriter: WriterCheck,
): Promise<IssueText> {
  if (!trusted || (current.title === trusted.title && current.description === trusted.description))
    return current;
  return author && (await isWriter(author)) ? current : trusted;
}

async function readComments(
  context: GitHubContext,
  issue: Issue,
  isWriter: WriterCheck,
): Promise<{ remarks: TaskComment[]; own: OwnComment[]; outsiders: OutsiderComment[] }> {
  const us = await context.identity();
  const remarks: TaskComment[] = [];
  const own: OwnComment[] = [];
  const outsiders: OutsiderComment[] = [];
  for (const { id, user, body, created_at: time, updated_at: updated = time } of await listComments(
    context,
    issue,
  )) {
    if (!user) continue;
    const comment = { id: String(id), body, at: Date.parse(time) };
    if (markerOf(body) === null) {
      if (await isWriter(user)) remarks.push({ ...comment, author: user.login });
      else if (user.type !== "Bot")
        outsiders.push({
          ...comment,
          author: user.login,
          url: commentUrl(issue, comment.id),
          editedAt: updated === time ? null : Date.parse(updated),
          remarksBefore: remarks.length,
        });
    } else if (us.is(user)) own.push({ ...comment, remarksBefore: remarks.length });
  }
  return { remarks, own, outsiders };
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
