import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { addressOf, splitRepo } from "../../forge/names.js";
import { withoutIssueText } from "../../forge/trust.js";
import type { Ignored, TrackerEvent } from "../../tracker.js";
import type { GitHubContext } from "../context.js";
import { hasWriteAccess } from "../issues/read.js";
import type { GitHubUser } from "../names.js";
import { timeSchema } from "../webhooks/reduce.js";

// REST does not say when a description was edited.
const EDITS_QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      lastEditedAt
      timelineItems(itemTypes: [RENAMED_TITLE_EVENT], last: 1) { nodes { ... on RenamedTitleEvent { createdAt } } }
    }
  }
}`;

const editsSchema = z.object({
  repository: z.object({
    issue: z
      .object({
        lastEditedAt: timeSchema.nullable(),
        timelineItems: z.object({ nodes: z.array(z.object({ createdAt: timeSchema })) }),
      })
      .nullable(),
  }),
});

const CHANGED = "The issue was edited after the request, and its author lacks write access.";

/**
 * A webhook carries the text that its sender saw, but the sweep reads the text later, after the author may have
 * edited it.
 */
export async function checkLaterEdits(
  context: GitHubContext,
  event: Extract<TrackerEvent, { kind: "request" | "comment" }>,
  author: GitHubUser | null,
): Promise<TrackerEvent | Ignored> {
  const { issue, by, at } = event;
  const { repo } = addressOf(issue);
  if (author && String(author.id) === by.id) return event;
  if (!(await wasEditedSince(context, issue, at))) return event;
  if (author?.type === "User" && (await hasWriteAccess(context, repo, author.login))) return event;

  return withoutIssueText(event, CHANGED, "Read it, then ask again.");
}

/** An edit in the very second of the request may have followed it. */
async function wasEditedSince({ api }: GitHubContext, issue: Issue, at: number): Promise<boolean> {
  const { repo, number } = addressOf(issue);
  const variables = { ...splitRepo(repo), number };
  const { repository } = await api.query(repo, EDITS_QUERY, variables, editsSchema);
  if (!repository.issue) return true;
  const { lastEditedAt, timelineItems } = repository.issue;
  const edits = [lastEditedAt, ...timelineItems.nodes.map(({ createdAt }) => createdAt)];
  return edits.some((time) => time !== null && Date.parse(time) >= at);
}
