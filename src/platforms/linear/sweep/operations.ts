// Linear charges for the size of a page, full or not, and multiplies nested pages. So these are kept small.
import { z } from "zod";
import { id, issueFields, operation } from "../api/operation.js";
import { PAGE_INFO, pageOf } from "../api/paging.js";
import { timeSchema } from "../webhooks/payload.js";
import {
  commentEventSchema,
  sessionCreatedSchema,
  sessionPromptedSchema,
  user as person,
} from "../webhooks/schemas.js";

const ISSUE = "id identifier title url";
const PERSON = "id name url";

const USER_ACCESS = "displayName email active guest app";
const userAccess = z.object({
  displayName: z.string(),
  email: z.string(),
  active: z.boolean(),
  guest: z.boolean(),
  app: z.boolean(),
});

const ENTRY = `createdAt updatedAt fromAssigneeId toAssigneeId toStateId toTitle updatedDescription trashed
  actor { ${PERSON} ${USER_ACCESS} } descriptionUpdatedBy { ${USER_ACCESS} }
  botActor { type } fromDelegate { id } toDelegate { id }`;
const entry = z.object({
  createdAt: timeSchema,
  updatedAt: timeSchema,
  fromAssigneeId: z.string().nullable(),
  toAssigneeId: z.string().nullable(),
  toStateId: z.string().nullable(),
  toTitle: z.string().nullable(),
  updatedDescription: z.boolean().nullable(),
  trashed: z.boolean().nullable(),
  actor: person.extend(userAccess.shape).nullable(),
  descriptionUpdatedBy: z.array(userAccess).nullable(),
  botActor: z.object({}).nullable(),
  fromDelegate: id.nullable(),
  toDelegate: id.nullable(),
});
export type IssueHistoryEntry = z.infer<typeof entry>;

const changedIssue = issueFields.extend({
  description: z.string().nullable(),
  createdAt: timeSchema,
  completedAt: timeSchema.nullable(),
  canceledAt: timeSchema.nullable(),
  archivedAt: z.string().nullable(),
  trashed: z.boolean().nullable(),
  state: id.extend({ type: z.string() }),
  creator: person.nullable(),
  assignee: id.nullable(),
  delegate: id.nullable(),
  history: pageOf(entry),
});
export type ChangedIssue = z.infer<typeof changedIssue>;

/** Every issue that changed, since one that was taken from the bot matches no narrower filter. */
export const listIssues = operation(
  `query ListIssues($since: DateTimeOrDuration!, $after: String) {
    issues(
      filter: { or: [{ updatedAt: { gte: $since } }, { archivedAt: { gte: $since } }] }
      includeArchived: true, first: 50, after: $after
    ) {
      nodes {
        ${ISSUE} description createdAt completedAt canceledAt archivedAt trashed
        state { id type } creator { ${PERSON} } assignee { id } delegate { id }
        history(first: 5, orderBy: updatedAt) { nodes { ${ENTRY} } ${PAGE_INFO} }
      }
      ${PAGE_INFO}
    }
  }`,
  { issues: pageOf(changedIssue) },
);

export const listHistory = operation(
  `query ListHistory($id: String!, $after: String) {
    issue(id: $id) { history(first: 50, orderBy: updatedAt, after: $after) { nodes { ${ENTRY} } ${PAGE_INFO} } }
  }`,
  { issue: z.object({ history: pageOf(entry) }) },
);

/** Comments on issues that the bot is assigned to, filed, commented on, or is addressed on. */
export const listComments = operation(
  `query ListComments($since: DateTimeOrDuration!, $bot: ID!, $handle: String!, $name: String!, $after: String) {
    comments(
      filter: {
        createdAt: { gte: $since }
        issue: { or: [
          { assignee: { id: { eq: $bot } } }
          { delegate: { id: { eq: $bot } } }
          { creator: { id: { eq: $bot } } }
          { comments: { some: { or: [
            { user: { id: { eq: $bot } } }
            { body: { containsIgnoreCase: $handle } }
            { body: { containsIgnoreCase: $name } }
            { body: { containsIgnoreCase: "/countersign" } }
          ] } } }
        ] }
      }
      first: 100, after: $after
    ) {
      nodes { id body createdAt issue { ${ISSUE} } user { ${PERSON} } botActor { type } }
      ${PAGE_INFO}
    }
  }`,
  { comments: pageOf(commentEventSchema.shape.data) },
);

const SESSION = `id createdAt appUser { id } issue { ${ISSUE} description }`;
const session = sessionCreatedSchema.shape.agentSession.extend({ appUser: id });

/** Sessions cannot be filtered. They come newest first. */
export const listSessions = operation(
  `query ListSessions($after: String) {
    agentSessions(first: 25, after: $after) {
      nodes { ${SESSION} creator { ${PERSON} } comment { id body user { id } } sourceComment { id } sourceMetadata }
      ${PAGE_INFO}
    }
  }`,
  {
    agentSessions: pageOf(
      session.extend({
        comment: id.extend({ body: z.string(), user: id.nullable() }).nullable(),
        sourceComment: id.nullable(),
        // Untyped, and one odd session must not stop the sweep.
        sourceMetadata: session.shape.sourceMetadata.catch(null),
      }),
    ),
  },
);

export const listPrompts = operation(
  `query ListPrompts($since: DateTimeOrDuration!, $after: String) {
    agentActivities(filter: { createdAt: { gte: $since }, type: { eq: "prompt" } }, first: 50, after: $after) {
      nodes {
        id createdAt signal user { ${PERSON} } sourceComment { id } agentSession { ${SESSION} }
        content { ... on AgentActivityPromptContent { body } }
      }
      ${PAGE_INFO}
    }
  }`,
  {
    agentActivities: pageOf(
      sessionPromptedSchema.shape.agentActivity.extend({
        sourceComment: id.nullable(),
        agentSession: session,
      }),
    ),
  },
);
