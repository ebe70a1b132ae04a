import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { addressOf } from "../../forge/names.js";
import { readAllPages } from "../../forge/paging.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { asConfigured } from "../../forge/renames.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo, userSchema } from "../names.js";
import { commentSchema, type GiteaComment, type GiteaIssue, giteaIssueSchema, timeSchema } from "./shapes.js";

const LIMIT = 50;

const repoSchema = z.object({
  full_name: z.string(),
  private: z.boolean(),
  owner: z.object({ visibility: z.string() }),
});

const dependencySchema = z.object({
  id: z.number(),
  number: z.number(),
  state: z.string(),
  repository: z.object({ full_name: z.string() }).nullish(),
});

const timelineEntrySchema = z.object({
  id: z.number(),
  type: z.string(),
  user: userSchema.nullable(),
  body: z.string(),
  created_at: timeSchema,
  label: z.object({ name: z.string() }).nullish(),
  assignee: userSchema.nullish(),
  removed_assignee: z.boolean(),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;

/** The first three arguments of the client's methods for an issue. */
export function pathOf(issue: Issue): [owner: string, repo: string, number: number] {
  const { repo, number } = addressOf(issue);
  return [...ownerAndRepo(repo), number];
}

export function fetchRepo({ api }: GiteaContext, repo: string): Promise<z.infer<typeof repoSchema>> {
  return api.call(repoSchema, ({ repos }) => repos.repoGet(...ownerAndRepo(repo)));
}

export function withConfiguredName(context: GiteaContext, reference: string): Promise<string> {
  return asConfigured(
    { ...context, platform: "gitea", lookUp: (repo) => fetchRepo(context, repo) },
    reference,
  );
}

export function fetchIssue({ api }: GiteaContext, repo: string, number: number): Promise<GiteaIssue> {
  return api.call(giteaIssueSchema, ({ repos }) => repos.issueGetIssue(...ownerAndRepo(repo), number));
}

/** Gitea answers with all of them at once, oldest first. `since` is compared with the last edit. */
export async function listComments(
  { api }: GiteaContext,
  issue: Issue,
  since?: number,
): Promise<GiteaComment[]> {
  const reply = z.array(commentSchema).nullable();
  return (
    (await api.call(reply, ({ repos }) => repos.issueGetComments(...pathOf(issue), sinceQuery(since)))) ?? []
  );
}

/**
 * Oldest first, and empty if the issue was deleted. Asks for no page, which gives every entry. Gitea drops what the bot
 * may not see after paging, so an empty page would not mean the end.
 */
export async function listTimeline(
  { api }: GiteaContext,
  issue: Issue,
  since: number,
): Promise<TimelineEntry[]> {
  const entries = api.call(z.array(timelineEntrySchema).nullable(), ({ repos }) =>
    repos.issueGetCommentsAndTimeline(...pathOf(issue), sinceQuery(since)),
  );
  return (await nullOnStatus([404], entries)) ?? [];
}

/** The issues that block this one, open or not. Null if the repo has dependencies turned off. */
export function listDependencies(
  { api }: GiteaContext,
  issue: Issue,
): Promise<z.infer<typeof dependencySchema>[] | null> {
  const [owner, repo, number] = pathOf(issue);
  // No header says whether there is another page.
  const dependencies = readAllPages(async (page) => {
    const data = await api.call(z.array(dependencySchema).nullable(), ({ repos }) =>
      repos.issueListIssueDependencies(owner, repo, String(number), { page, limit: LIMIT }),
    );
    return { data: data ?? [], hasNextPage: Boolean(data?.length) };
  });
  return nullOnStatus([404], dependencies);
}

export function sinceQuery(time: number | null | undefined): { since?: string } {
  return time && time > 0 ? { since: new Date(time).toISOString() } : {};
}
