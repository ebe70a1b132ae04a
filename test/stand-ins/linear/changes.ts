// Each change updates the workspace and returns the webhooks that Linear fires for it.
import { randomUUID } from "node:crypto";
import { type Actor, botOf, type Comment, type Issue, type Session, type User, userOf } from "./model.js";
import {
  commentPayload,
  issuePayload,
  notificationPayload,
  type Payload,
  sessionCreatedPayload,
  sessionPromptedPayload,
} from "./payloads.js";
import type { Workspace } from "./workspace.js";

export type IssueChange = Partial<
  Pick<Issue, "title" | "description" | "state" | "assignee" | "delegate" | "archivedAt" | "trashed">
>;

export function createIssue(workspace: Workspace, issue: Issue, actor: Actor): Payload[] {
  workspace.issues.set(issue.id, issue);
  return withDelegation(workspace, issue, actor, null, issuePayload("create", issue, actor));
}

export function updateIssue(
  workspace: Workspace,
  issue: Issue,
  change: IssueChange,
  actor: Actor,
): Payload[] {
  const { assignee, delegate, updatedAt } = issue;
  const before = trackedFields(issue);
  const after = trackedFields(Object.assign(issue, change));
  const changed = Object.entries(before).filter(([field, value]) => after[field] !== value);
  if (changed.length === 0) return [];

  issue.updatedAt = workspace.now();
  const moved = (field: string) => before[field] !== after[field];
  if (moved("stateId")) {
    issue.completedAt = issue.state.type === "completed" ? issue.updatedAt : null;
    issue.canceledAt = issue.state.type === "canceled" ? issue.updatedAt : null;
  }
  issue.history.push({
    id: randomUUID(),
    createdAt: issue.updatedAt,
    actor: userOf(actor),
    updatedAt: issue.updatedAt,
    botActor: botOf(actor),
    ...(moved("assigneeId") && { fromAssigneeId: assignee?.id, toAssigneeId: issue.assignee?.id }),
    ...(moved("delegateId") && { fromDelegate: delegate, toDelegate: issue.delegate }),
    ...(moved("stateId") && { toStateId: issue.state.id }),
    ...(moved("title") && { toTitle: issue.title }),
    ...(moved("description") && { updatedDescription: true }),
    ...(moved("trashed") && { trashed: issue.trashed }),
  });
  const update = issuePayload("update", issue, actor, { ...Object.fromEntries(changed), updatedAt });
  return withDelegation(workspace, issue, actor, delegate, update);
}

export function removeIssue(workspace: Workspace, issue: Issue, actor: Actor): Payload[] {
  workspace.issues.delete(issue.id);
  return [{ ...issuePayload("remove", issue, actor), createdAt: workspace.now() }];
}

export function storeComment(
  workspace: Workspace,
  draft: Pick<Comment, "issue" | "body" | "user"> &
    Partial<Pick<Comment, "id" | "parentId" | "generated" | "botActor">>,
): Comment {
  const createdAt = workspace.now();
  const comment = {
    id: randomUUID(),
    parentId: null,
    generated: false,
    createdAt,
    updatedAt: createdAt,
    ...draft,
  };
  workspace.comments.set(comment.id, comment);
  comment.issue.comments.push(comment);
  return comment;
}

/** A comment that mentions the app opens a session. */
export function announceComment(workspace: Workspace, comment: Comment, actor: Actor): Payload[] {
  const { bot } = workspace;
  const created = commentPayload("create", comment, actor);
  const mentionsApp = bot.app && actor !== bot && comment.body.includes(`@${bot.displayName}`);
  if (!mentionsApp) return [created];
  return [
    ...openSession(workspace, comment.issue, comment.user, comment),
    created,
    notificationPayload(workspace, "issueCommentMention", comment.issue, actor),
  ];
}

export function promptSession(workspace: Workspace, session: Session, body: string, user: User): Payload[] {
  const source = storeComment(workspace, { issue: session.issue, body, user, parentId: session.comment.id });
  const prompt = { ...storePrompt(workspace, session, body), user, source };
  session.prompts.set(prompt.id, { user, sourceComment: source });
  return [sessionPromptedPayload(workspace, session, prompt), commentPayload("create", source, user)];
}

export function stopSession(workspace: Workspace, session: Session, user: User): Payload[] {
  session.status = "stopping";
  const prompt = { ...storePrompt(workspace, session, ""), user, source: null };
  session.prompts.set(prompt.id, { user, sourceComment: null, signal: "stop" });
  return [sessionPromptedPayload(workspace, session, { ...prompt, signal: "stop" })];
}

function storePrompt(workspace: Workspace, session: Session, body: string) {
  const prompt = { id: randomUUID(), body, createdAt: workspace.now() };
  session.activities.push({ id: prompt.id, type: "prompt", body, at: Date.parse(prompt.createdAt) });
  return prompt;
}

function withDelegation(
  workspace: Workspace,
  issue: Issue,
  actor: Actor,
  before: User | null,
  event: Payload,
) {
  if (issue.delegate === before) return [event];
  if (issue.delegate !== workspace.bot) {
    return [event, notificationPayload(workspace, "issueUnassignedFromYou", issue, actor)];
  }
  const user = userOf(actor);
  // When no person delegated, Linear names the assignee as the session's creator.
  const creator = user && !user.app ? user : issue.assignee;
  return [
    ...openSession(workspace, issue, creator, null),
    event,
    notificationPayload(workspace, "issueAssignedToYou", issue, actor),
  ];
}

function openSession(workspace: Workspace, issue: Issue, creator: User | null, mention: Comment | null) {
  const body = `This thread is for an agent session with ${workspace.bot.displayName}.`;
  const root =
    mention?.parentId === null
      ? mention
      : storeComment(workspace, { issue, body, user: null, generated: true });
  const session: Session = {
    id: randomUUID(),
    issue,
    app: workspace.bot,
    creator,
    comment: root,
    sourceComment: root === mention ? null : mention,
    status: "pending",
    createdAt: workspace.now(),
    activities: [],
    prompts: new Map(),
    externalUrls: [],
  };
  workspace.sessions.set(session.id, session);
  issue.sessions.push(session);
  const created = sessionCreatedPayload(workspace, session);
  return root.generated ? [created, commentPayload("create", root, creator)] : [created];
}

function trackedFields(issue: Issue): Record<string, unknown> {
  const { title, description, archivedAt, trashed } = issue;
  const assigneeId = issue.assignee?.id ?? null;
  const delegateId = issue.delegate?.id ?? null;
  return { title, description, archivedAt, trashed, stateId: issue.state.id, assigneeId, delegateId };
}
