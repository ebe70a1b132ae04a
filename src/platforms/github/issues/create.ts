import { z } from "zod";
import { PermanentError } from "../../../common/errors.js";
import type { Issue } from "../../../dispatch/model/issue.js";
import { fileOnce } from "../../forge/file-once.js";
import { markerFor, markerOf, withMarker } from "../../forge/marker.js";
import { sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { markRead } from "../../forge/sweep.js";
import type { IssueDraft } from "../../tracker.js";
import { createOnce, takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { repoAt } from "../names.js";
import { ISSUES, listedIssueSchema } from "../sweep/feeds.js";
import { readFeed } from "../sweep/read-feed.js";
import { issueOf } from "../webhooks/reduce.js";

const RELATIONS = {
  subIssue: { path: "sub_issues", field: "sub_issue_id", name: "sub-issues" },
  blocker: { path: "dependencies/blocked_by", field: "issue_id", name: "issue dependencies" },
};
type Relation = (typeof RELATIONS)[keyof typeof RELATIONS];

export async function createIssue(context: GitHubContext, draft: IssueDraft): Promise<Issue> {
  const issue = await fileOnce(context, `github:issue:${draft.key}`, {
    find: (since) => findFiled(context, draft, since),
    takeSlot: () => takeWriteSlot(context),
    file: () => file(context, draft),
  });
  await markRead(context, issue);
  if (draft.parent) await relate(context, draft.parent, RELATIONS.subIssue, issue);
  for (const blocker of draft.blockedBy ?? []) await relate(context, issue, RELATIONS.blocker, blocker);
  return issue;
}

async function file({ api, config }: GitHubContext, draft: IssueDraft): Promise<Issue> {
  const params = {
    title: draft.title,
    body: withMarker(draft.description, markerFor(draft.key)),
    // With a person's own token, the dispatching label would pass for their request.
    labels: (draft.labels ?? []).filter((name) => !sameName(name, config.label)),
  };
  const route = "POST /repos/{owner}/{repo}/issues";
  const filed = await api.call(draft.repo, { route, params, reply: listedIssueSchema });
  return issueOf(repoAt(filed.repository_url), filed);
}

/** Anyone can type a marker, so the author must match too. */
async function findFiled(
  { api, identity }: GitHubContext,
  draft: IssueDraft,
  since: number,
): Promise<Issue | null> {
  const us = await identity();
  const cursor = { from: since, seen: [], etag: null };
  const { fresh } = await readFeed(api, draft.repo, ISSUES, cursor);
  const marker = markerFor(draft.key);
  const filed = fresh.find(({ user, body }) => user && us.is(user) && markerOf(body ?? "") === marker);
  return filed ? issueOf(repoAt(filed.repository_url), filed) : null;
}

function relate(
  context: GitHubContext,
  holder: Issue,
  { path, field, name }: Relation,
  other: Issue,
): Promise<void> {
  const { api } = context;
  const url = `/repos/{owner}/{repo}/issues/{number}/${path}`;
  const reply = z.object({ id: z.number() });

  async function needed<T>(request: Promise<T>): Promise<T> {
    const answer = await nullOnStatus([404], request);
    if (answer !== null) return answer;
    throw new PermanentError(
      `GitHub could not link ${other.identifier} to ${holder.identifier}: one of them is gone, or this server has no ${name}. Upgrade the server, or do the work in one issue.`,
    );
  }

  const params = { [field]: Number(other.id) };
  return createOnce(context, `github:relation:${holder.id}:${field}:${other.id}`, {
    async exists() {
      const related = await needed(api.list(holder, { route: `GET ${url}`, reply }));
      return related.some(({ id }) => String(id) === other.id);
    },
    create: () => needed(api.call(holder, { route: `POST ${url}`, params, reply })),
  });
}
