import { z } from "zod";
import { page, parseInput, type Reply } from "./replies.js";
import { type Call, enter, jsonOf, route } from "./route.js";
import { commentJson, eventJson, issueJson, pullAsIssueJson } from "./shapes.js";
import type { Issue } from "./world.js";

const querySchema = z.object({
  query: z.string().includes("lastEditedAt"),
  variables: z.object({ owner: z.string(), repo: z.string(), number: z.int() }),
});

/** What has happened across a whole repo. */
export const feedRoutes = [
  route("list-issues", "GET /repos/{owner}/{repo}/issues", (call) => {
    const { repo } = enter(call, "issues", "read");
    const state = call.url.searchParams.get("state") ?? "open";
    const listed = [...[...repo.issues.values()].filter(isHere), ...repo.pullRequests]
      .filter(({ closedAt }) => state === "all" || (closedAt === null) === (state === "open"))
      .sort((a, b) => a.number - b.number);
    return page(call.url, ordered(call, listed, "desc"), (item) =>
      "head" in item ? pullAsIssueJson(call.world.url, item) : issueJson(call.world.url, item),
    );
  }),

  route("list-events", "GET /repos/{owner}/{repo}/issues/events", (call) => {
    const events = enter(call, "issues", "read").repo.events.filter(({ issue }) => isHere(issue));
    return page(call.url, events.reverse(), (event) => eventJson(call.world.url, event));
  }),

  route("list-repo-comments", "GET /repos/{owner}/{repo}/issues/comments", (call) => {
    const since = Date.parse(call.url.searchParams.get("since") ?? "") || 0;
    const comments = [...enter(call, "issues", "read").repo.comments.values()].filter(
      ({ issue, comment }) => isHere(issue) && (since === 0 || Date.parse(comment.updatedAt) >= since),
    );
    if (call.url.searchParams.get("sort") === "updated")
      comments.sort((a, b) => Date.parse(a.comment.updatedAt) - Date.parse(b.comment.updatedAt));
    // `direction` is ignored without `sort`.
    const listed = call.url.searchParams.has("sort") ? ordered(call, comments, "asc") : comments;
    return page(call.url, listed, ({ issue, comment }) => commentJson(call.world.url, issue, comment));
  }),

  route("read-edits", "POST /graphql", readEdits),
];

function isHere({ deleted, movedTo }: Issue): boolean {
  return !deleted && !movedTo;
}

function ordered<T>({ url }: Call, oldestFirst: T[], usual: "asc" | "desc"): T[] {
  return (url.searchParams.get("direction") ?? usual) === "asc" ? oldestFirst : oldestFirst.toReversed();
}

/** The only GraphQL that the stand-in answers: when an issue's description and title last changed. */
function readEdits(call: Call): Reply {
  const { number, ...params } = parseInput(querySchema, jsonOf(call)).variables;
  const { repo } = enter({ ...call, params }, "issues", "read");
  const issue = repo.issues.get(number);
  if (!issue || !isHere(issue)) {
    const errors = [
      { type: "NOT_FOUND", message: `Could not resolve to an Issue with the number of ${number}.` },
    ];
    return { status: 200, body: { data: { repository: { issue: null } }, errors } };
  }
  const nodes = issue.renamedAt === null ? [] : [{ createdAt: issue.renamedAt }];
  const edits = { lastEditedAt: issue.editedAt, timelineItems: { nodes } };
  return { status: 200, body: { data: { repository: { issue: edits } } } };
}
