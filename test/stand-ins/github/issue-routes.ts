import { z } from "zod";
import { checkLength, found, invalid, page, parseInput, Refusal, type Reply } from "./replies.js";
import { enter, jsonOf, route, type Call } from "./route.js";
import { commentJson, issueJson } from "./shapes.js";
import type { Comment, Issue, User } from "./world.js";

const commentSchema = z.object({ body: z.string() });

// GitHub answers a write without waiting for its webhook, hence each `void`.
export const issueRoutes = [
  route("read-issue", "GET /repos/{owner}/{repo}/issues/{number}", (call) =>
    onIssue(call, "read", (issue) => ({ status: 200, body: issueJson(call.world.url, issue) })),
  ),

  route("list-comments", "GET /repos/{owner}/{repo}/issues/{number}/comments", (call) =>
    onIssue(call, "read", (issue) => {
      const since = call.url.searchParams.get("since");
      const comments = issue.comments.filter(
        ({ updatedAt }) => !since || Date.parse(updatedAt) >= Date.parse(since),
      );
      return page(call.url, comments, (comment) => commentJson(call.world.url, issue, comment));
    }),
  ),

  route("create-comment", "POST /repos/{owner}/{repo}/issues/{number}/comments", (call) =>
    onIssue(call, "write", (issue, author) => {
      const [comment, delivered] = call.activity.addComment(issue, {
        author,
        body: bodyOf(call),
        viaApi: true,
      });
      void delivered;
      return { status: 201, body: commentJson(call.world.url, issue, comment) };
    }),
  ),

  route("edit-comment", "PATCH /repos/{owner}/{repo}/issues/comments/{id}", (call) => {
    const { issue, comment, user } = commentToChange(call);
    void call.activity.editComment(issue, comment, bodyOf(call), user);
    return { status: 200, body: commentJson(call.world.url, issue, comment) };
  }),

  route("delete-comment", "DELETE /repos/{owner}/{repo}/issues/comments/{id}", (call) => {
    const { issue, comment, user } = commentToChange(call);
    void call.activity.deleteComment(issue, comment, user);
    return { status: 204 };
  }),
];

function commentToChange(call: Call): { issue: Issue; comment: Comment; user: User } {
  const { repo, user } = enter(call, "issues", "write");
  const entry = repo.comments.get(Number(call.params.id));
  return { ...found(entry?.issue.deleted ? undefined : entry), user };
}

function onIssue(call: Call, level: "read" | "write", handle: (issue: Issue, user: User) => Reply): Reply {
  const { repo, user } = enter(call, "issues", level);
  const issue = found(repo.issues.get(Number(call.params.number)));
  if (issue.deleted) throw new Refusal(410, "This issue was deleted");
  if (!issue.movedTo) return handle(issue, user);

  const to = `/repos/${issue.movedTo.repo.fullName}/issues/${issue.movedTo.number}`;
  const location = call.url.href.replace(/\/repos\/[^/]+\/[^/]+\/issues\/\d+/, to);
  return {
    status: level === "read" ? 301 : 307,
    headers: { location },
    body: { message: "Moved", url: location },
  };
}

function bodyOf(call: Call): string {
  const { body } = parseInput(commentSchema, jsonOf(call));
  if (body.trim() === "")
    throw invalid({ resource: "IssueComment", code: "custom", message: "Body cannot be blank" });
  checkLength("IssueComment", "body", body, 65_536);
  return body;
}
