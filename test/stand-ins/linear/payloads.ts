import { randomUUID } from "node:crypto";
import { type Actor, type Comment, type Issue, type Session, type User, userOf } from "./model.js";
import type { Workspace } from "./workspace.js";

/** A webhook's body, less the fields that are stamped on when it is sent. */
export interface Payload {
  type: string;
  action: string;
  createdAt: string;
  [field: string]: unknown;
}

export function issuePayload(action: string, issue: Issue, actor: Actor, updatedFrom?: object): Payload {
  const { id, name, type } = issue.state;
  const data = {
    ...issueChild(issue),
    number: issue.number,
    previousIdentifiers: [],
    description: issue.description ?? undefined,
    priority: issue.priority,
    estimate: issue.estimate,
    stateId: id,
    state: { id, name, type, color: "#5e6ad2" },
    labelIds: issue.labels.map((label) => label.id),
    labels: issue.labels.map((label) => ({ ...label, color: "#bec2c8" })),
    assigneeId: issue.assignee?.id,
    assignee: userChild(issue.assignee),
    delegateId: issue.delegate?.id ?? null,
    delegate: userChild(issue.delegate),
    creatorId: issue.creator?.id,
    projectId: issue.project?.id,
    subscriberIds: [],
    createdAt: issue.createdAt,
    updatedAt: issue.updatedAt,
    archivedAt: issue.archivedAt,
    trashed: issue.trashed,
  };
  const createdAt = issue.updatedAt;
  return { type: "Issue", action, createdAt, actor: actorChild(actor), url: issue.url, data, updatedFrom };
}

export function commentPayload(
  action: string,
  comment: Comment,
  actor: Actor,
  updatedFrom?: object,
): Payload {
  const data = {
    ...commentChild(comment),
    issue: issueChild(comment.issue),
    user: userChild(comment.user),
    parentId: comment.parentId ?? undefined,
    botActor: actor === "integration" ? JSON.stringify({ type: "github", name: "GitHub" }) : null,
    reactionData: [],
    createdAt: comment.createdAt,
    updatedAt: comment.updatedAt,
  };
  const createdAt = comment.updatedAt;
  return { type: "Comment", action, createdAt, actor: actorChild(actor), data, updatedFrom };
}

export function sessionCreatedPayload(workspace: Workspace, session: Session): Payload {
  const promptContext = `<issue identifier="${session.issue.identifier}"><title>${session.issue.title}</title></issue>`;
  return {
    ...sessionEvent(workspace, session),
    action: "created",
    createdAt: session.createdAt,
    promptContext,
    guidance: workspace.guidance.length > 0 ? [...workspace.guidance] : null,
  };
}

export function sessionPromptedPayload(
  workspace: Workspace,
  session: Session,
  prompt: {
    id: string;
    body: string;
    user: User;
    createdAt: string;
    source: Comment | null;
    signal?: "stop";
  },
): Payload {
  const { id, body, user, createdAt } = prompt;
  const agentActivity = {
    id,
    agentSessionId: session.id,
    content: { type: "prompt", body },
    signal: prompt.signal ?? null,
    sourceCommentId: prompt.source?.id ?? null,
    userId: user.id,
    user: userChild(user),
    createdAt,
    updatedAt: createdAt,
  };
  return { ...sessionEvent(workspace, session), action: "prompted", createdAt, agentActivity };
}

export function notificationPayload(
  workspace: Workspace,
  action: string,
  issue: Issue,
  actor: Actor,
): Payload {
  const createdAt = workspace.now();
  const notification = {
    id: randomUUID(),
    type: action,
    userId: workspace.bot.id,
    actorId: userOf(actor)?.id,
    actor: userChild(userOf(actor)),
    issueId: issue.id,
    issue: { ...issueChild(issue), description: issue.description },
    createdAt,
    updatedAt: createdAt,
  };
  return { type: "AppUserNotification", action, createdAt, ...appFields(workspace), notification };
}

function sessionEvent(workspace: Workspace, session: Session) {
  const agentSession = {
    id: session.id,
    status: session.status,
    type: "commentThread",
    appUserId: session.app.id,
    organizationId: workspace.organizationId,
    issueId: session.issue.id,
    issue: { ...issueChild(session.issue), description: session.issue.description },
    commentId: session.comment.id,
    comment: commentChild(session.comment),
    creatorId: session.creator?.id ?? null,
    creator: userChild(session.creator),
    sourceCommentId: session.sourceComment?.id ?? null,
    sourceMetadata: null,
    createdAt: session.createdAt,
    updatedAt: session.createdAt,
  };
  return { type: "AgentSessionEvent", ...appFields(workspace), agentSession };
}

function appFields(workspace: Workspace) {
  return { appUserId: workspace.bot.id, oauthClientId: workspace.oauthClientId };
}

function issueChild({ id, identifier, title, url, team }: Issue) {
  return {
    id,
    identifier,
    title,
    url,
    teamId: team.id,
    team: { id: team.id, key: team.key, name: team.name },
  };
}

function commentChild({ id, body, issue, user }: Comment) {
  return { id, body, issueId: issue.id, userId: user?.id };
}

function userChild(user: User | null) {
  return user ? { id: user.id, name: user.name, email: user.email, url: user.url } : undefined;
}

function actorChild(actor: Actor) {
  if (actor === "integration") return { id: randomUUID(), type: "integration", service: "github" };
  return actor && { ...userChild(actor), type: "user" };
}
