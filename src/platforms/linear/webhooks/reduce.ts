import type { z } from "zod";
import type { Issue, IssueText } from "../../../dispatch/model/issue.js";
import { onlyEdited } from "../../edits.js";
import { isOwnId } from "../api/ids.js";
import { isClosedType } from "../issues/states.js";
import { personOf } from "../people.js";
import { isSessionRoot } from "../sessions/activities.js";
import { guidanceOf } from "./guidance.js";
import type { WebhookPayload } from "./payload.js";
import {
  commentEventSchema,
  issueEventSchema,
  type PayloadIssue,
  type PayloadSession,
  sessionCreatedSchema,
  sessionPromptedSchema,
} from "./schemas.js";

const ROLES = ["assigneeId", "delegateId"] as const;

/** Keys are made of signed content alone, since headers and timestamps may differ between retries. */
export interface KeyedPayload {
  key: string;
  payload: WebhookPayload;
}
type Reduced = KeyedPayload | null;

/** Reduces a webhook to the stored payload, or to null if it is irrelevant. Throws a `ZodError` if malformed. */
export function reduce(event: string, json: unknown): Reduced {
  switch (event) {
    case "Issue.create":
    case "Issue.update":
    case "Issue.remove":
      return reduceIssue(issueEventSchema.parse(json));
    case "Comment.create":
      return reduceComment(commentEventSchema.parse(json));
    case "AgentSessionEvent.created":
      return reduceSession(sessionCreatedSchema.parse(json));
    case "AgentSessionEvent.prompted":
      return reducePrompt(sessionPromptedSchema.parse(json));
    default:
      return null;
  }
}

function reduceIssue(event: z.infer<typeof issueEventSchema>): Reduced {
  const { action, actor, createdAt, data, updatedFrom } = event;
  if (action === "create" && isOwnId(data.id)) return null;
  const changed = Object.keys(updatedFrom ?? {});
  const key = issueKey(data.id, action, data.updatedAt, changed);
  const issue = issueOf(data);
  // Neither removing nor archiving is known to move `updatedAt`.
  const at = action === "remove" ? createdAt : Math.max(data.updatedAt, data.archivedAt ?? 0);

  const gone = action === "remove" || data.archivedAt != null || data.trashed;
  if (gone || (changed.includes("stateId") && isClosedType(data.state.type))) {
    return { key, payload: { kind: "closed", issue, at } };
  }

  const holders = ROLES.flatMap((role) => data[role] ?? []);
  const gained = ROLES.filter((role) => action === "create" || changed.includes(role)).flatMap(
    (role) => data[role] ?? [],
  );
  const lost = ROLES.flatMap((role) => updatedFrom?.[role] ?? []).filter((user) => !holders.includes(user));
  const edited = changed.includes("title") || changed.includes("description");
  if (gained.length === 0 && lost.length === 0 && !edited) return null;

  const sender = actor && actor !== "integration" ? personOf(actor) : (actor ?? null);
  const only = onlyEdited(changed.includes("title"), changed.includes("description"));
  return {
    key,
    payload: { kind: "changed", issue, at, sender, gained, lost, edited, ...only, text: textOf(data) },
  };
}

export function issueKey(id: string, action: string, updatedAt: number, changed: string[]): string {
  return `issue:${id}:${action}:${updatedAt}:${changed.toSorted().join()}`;
}

export function reduceComment({ data }: z.infer<typeof commentEventSchema>): Reduced {
  const { id, body, issue, user, botActor, createdAt } = data;
  if (!issue || isSessionRoot(body)) return null;
  const sender = user ? personOf(user) : botActor ? "integration" : null;
  return {
    key: `comment:${id}`,
    payload: { kind: "commented", issue: issueOf(issue), at: createdAt, sender, id, body },
  };
}

export function reduceSession(event: z.infer<typeof sessionCreatedSchema>): Reduced {
  const { appUserId, agentSession, guidance } = event;
  const { id, issue, creator, createdAt } = agentSession;
  if (!issue) return null;
  const sender = creator ? personOf(creator) : null;
  const common = {
    issue: issueOf(issue),
    text: textOf(issue),
    at: createdAt,
    session: id,
    appUserId,
    sender,
    ...(guidance && { guidance: guidanceOf(guidance, issue.teamId) }),
  };
  const commentId = mentionBehind(agentSession);
  return {
    key: `session:${id}`,
    payload:
      commentId === null ? { kind: "delegated", ...common } : { kind: "mentioned", commentId, ...common },
  };
}

export function reducePrompt(event: z.infer<typeof sessionPromptedSchema>): Reduced {
  const { appUserId, agentSession, agentActivity: activity } = event;
  if (!agentSession.issue) return null;
  const stop = activity.signal === "stop";
  return {
    key: `prompt:${activity.id}`,
    payload: {
      kind: "prompted",
      issue: issueOf(agentSession.issue),
      text: textOf(agentSession.issue),
      at: activity.createdAt,
      session: agentSession.id,
      appUserId,
      sender: activity.user ? personOf(activity.user) : null,
      // A prompt shares its comment's id, so that the two count once. A stop must never count as a repeat.
      id: stop ? activity.id : (activity.sourceCommentId ?? activity.id),
      body: activity.content.body ?? "",
      stop,
    },
  };
}

/** The id of the comment that opened the session. A delegation has a comment too, but Linear wrote that one. */
function mentionBehind({ comment, sourceCommentId, sourceMetadata }: PayloadSession): string | null {
  const source = sourceCommentId ?? sourceMetadata?.agentSessionMetadata?.sourceCommentId;
  if (source) return source;
  if (!comment) return null;
  const byPerson = comment.userId != null && !isSessionRoot(comment.body);
  return byPerson || sourceMetadata?.type === "comment" ? comment.id : null;
}

export function issueOf({ id, identifier, title, url }: PayloadIssue): Issue {
  return { tracker: "linear", id, identifier, title, url };
}

export function textOf({ title, description }: PayloadIssue): IssueText {
  return { title, description: description ?? "" };
}
