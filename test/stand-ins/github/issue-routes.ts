import { z } from "zod";
import { GitHubIssue } from "./issue-actions.js";
import { checkLength, found, invalid, page, parseInput, Refusal, type Reply } from "./replies.js";
import { type Call, enter, jsonOf, route } from "./route.js";
import { commentJson, issueJson, labelJson } from "./shapes.js";
import { type Comment, type Issue, nextNumber, sameName, type User } from "./world.js";

const commentSchema = z.object({ body: z.string() });
const stateChangeSchema = z.object({
  state: z.enum(["open", "closed"]),
  state_reason: z.enum(["completed", "not_planned", "reopened"]),
});
const newIssueSchema = z.object({
  title: z.string().min(1).max(256),
  body: z.string().max(65_536).optional(),
  labels: z.array(z.string().max(50)).optional(),
});
const labelsSchema = z.object({ labels: z.array(z.string().max(50)) });
const reactionSchema = z.object({
  content: z.enum(["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]),
});

// GitHub answers a write without waiting for its webhook, hence each `void`.
export const issueRoutes = [
  route("create-issue", "POST /repos/{owner}/{repo}/issues", (call) => {
    const { repo, user } = enter(call, "issues", "write");
    const number = nextNumber(repo);
    const fields = { ...parseInput(newIssueSchema, jsonOf(call)), repo: repo.fullName, by: user.login };
    void GitHubIssue.open(call.world, call.activity, fields);
    return { status: 201, body: issueJson(call.world.url, found(repo.issues.get(number))) };
  }),

  route("list-sub-issues", "GET /repos/{owner}/{repo}/issues/{number}/sub_issues", (call) =>
    onIssue(call, "read", ({ subIssues }) =>
      page(call.url, subIssues, (sub) => issueJson(call.world.url, sub)),
    ),
  ),

  route("add-sub-issue", "POST /repos/{owner}/{repo}/issues/{number}/sub_issues", (call) =>
    onIssue(call, "write", (issue) => relate(call, issue, issue.subIssues, "sub_issue_id")),
  ),

  route("add-blocker", "POST /repos/{owner}/{repo}/issues/{number}/dependencies/blocked_by", (call) => {
    if (!call.world.hasDependencies) throw new Refusal(404, "Not Found");
    return onIssue(call, "write", (issue) => relate(call, issue, issue.blockers, "issue_id"));
  }),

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

  route("create-reaction", "POST /repos/{owner}/{repo}/issues/comments/{id}/reactions", (call) => {
    const { comment, user } = commentToChange(call);
    const { content } = parseInput(reactionSchema, jsonOf(call));
    const known = comment.reactions.some((other) => other.by === user && other.content === content);
    if (!known) comment.reactions.push({ by: user, content });
    return { status: known ? 200 : 201, body: { content } };
  }),

  route("edit-issue", "PATCH /repos/{owner}/{repo}/issues/{number}", (call) =>
    onIssue(call, "write", (issue, user) => {
      const { state } = parseInput(stateChangeSchema, jsonOf(call));
      void new GitHubIssue(call.world, call.activity, issue)[state === "open" ? "reopen" : "close"](
        user.login,
      );
      return { status: 200, body: issueJson(call.world.url, issue) };
    }),
  ),

  route("list-blockers", "GET /repos/{owner}/{repo}/issues/{number}/dependencies/blocked_by", (call) =>
    onIssue(call, "read", ({ blockers }) =>
      page(call.url, blockers, (blocker) => issueJson(call.world.url, blocker)),
    ),
  ),

  route("add-labels", "POST /repos/{owner}/{repo}/issues/{number}/labels", (call) =>
    onIssue(call, "write", (issue, user) => {
      for (const name of parseInput(labelsSchema, jsonOf(call)).labels)
        void new GitHubIssue(call.world, call.activity, issue).label(name, user.login);
      return labelsOf(call, issue);
    }),
  ),

  route("remove-label", "DELETE /repos/{owner}/{repo}/issues/{number}/labels/{name}", (call) =>
    onIssue(call, "write", (issue, user) => {
      const name = found(issue.labels.find((label) => sameName(label, call.params.name ?? "")));
      void new GitHubIssue(call.world, call.activity, issue).unlabel(name, user.login);
      return labelsOf(call, issue);
    }),
  ),
];

/** The body names the other issue by its id, not its number. */
function relate(call: Call, issue: Issue, related: Issue[], field: string): Reply {
  const id = parseInput(z.object({ [field]: z.int() }), jsonOf(call))[field];
  const other = found(
    call.world.repos.flatMap(({ issues }) => [...issues.values()]).find((each) => each.id === id),
  );
  if (related.includes(other))
    throw invalid({ resource: "Issue", code: "custom", message: "Already related" });
  related.push(other);
  return { status: 201, body: issueJson(call.world.url, issue) };
}

function labelsOf({ world }: Call, { repo, labels }: Issue): Reply {
  return { status: 200, body: labels.map((name) => labelJson(world.url, repo, name)) };
}

function commentToChange(call: Call): { issue: Issue; comment: Comment; user: User } {
  const { repo, user } = enter(call, "issues", "write");
  const entry = repo.comments.get(Number(call.params.id));
  return { ...found(entry?.issue.deleted ? undefined : entry), user };
}

function onIssue(call: Call, level: "read" | "write", handle: (issue: Issue, user: User) => Reply): Reply {
  const { repo, user } = enter(call, "issues", level);
  const number = Number(call.params.number);
  const issue = found(
    repo.issues.get(number) ?? repo.pullRequests.find((pull) => pull.number === number)?.conversation,
  );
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
