// The parts of Linear's webhooks that we read. Absent and null mean the same in all of them.
import { z } from "zod";
import { issueFields } from "../api/operation.js";
import { timeSchema } from "./payload.js";

const optionalText = z.string().nullish();
export const user = z.object({ id: z.string(), name: z.string(), url: z.string() });
const issue = issueFields.extend({ description: optionalText });
export type PayloadUser = z.infer<typeof user>;
export type PayloadIssue = z.infer<typeof issue>;

export const envelopeSchema = z.object({
  type: z.string(),
  action: z.string(),
  webhookTimestamp: z.number(),
});

export const issueEventSchema = z.object({
  action: z.string(),
  createdAt: timeSchema,
  // Of all actors, only users have a profile.
  actor: z.union([user, z.object({}).transform(() => "integration" as const)]).nullish(),
  updatedFrom: z.looseObject({ assigneeId: optionalText, delegateId: optionalText }).nullish(),
  data: issue.extend({
    updatedAt: timeSchema,
    archivedAt: timeSchema.nullish(),
    trashed: z.boolean().nullish(),
    state: z.object({ type: z.string() }),
    assigneeId: optionalText,
    delegateId: optionalText,
  }),
});

export const commentEventSchema = z.object({
  data: z.object({
    id: z.string(),
    body: z.string(),
    createdAt: timeSchema,
    issue: issue.nullish(),
    user: user.nullish(),
    botActor: z.unknown().optional(),
  }),
});

const session = z.object({
  id: z.string(),
  createdAt: timeSchema,
  issue: issue.extend({ teamId: optionalText }).nullish(),
  creator: user.nullish(),
  comment: z.object({ id: z.string(), body: z.string(), userId: optionalText }).nullish(),
  sourceCommentId: optionalText,
  sourceMetadata: z
    .object({
      type: optionalText,
      agentSessionMetadata: z.object({ sourceCommentId: optionalText }).nullish(),
    })
    .nullish(),
});
export type PayloadSession = z.infer<typeof session>;

const guidanceRule = z.object({
  body: z.string(),
  origin: z.object({
    team: z.object({ id: z.string(), name: z.string(), parentId: optionalText }).nullish(),
  }),
});
export type GuidanceRule = z.infer<typeof guidanceRule>;

export const sessionCreatedSchema = z.object({
  appUserId: z.string(),
  agentSession: session,
  // Guidance in an unknown shape is dropped, so that the session still starts.
  guidance: z.array(guidanceRule).nullish().catch(null).optional(),
});

export const sessionPromptedSchema = sessionCreatedSchema.extend({
  agentActivity: z.object({
    id: z.string(),
    createdAt: timeSchema,
    content: z.object({ body: optionalText }),
    signal: optionalText,
    sourceCommentId: optionalText,
    user: user.nullish(),
  }),
});
