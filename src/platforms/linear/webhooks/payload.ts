import { z } from "zod";
import { issueSchema, issueTextSchema, personSchema } from "../../../dispatch/model/issue.js";

/** One of Linear's timestamps, as epoch milliseconds. */
export const timeSchema = z.iso.datetime({ offset: true }).transform((time) => Date.parse(time));

/** Webhooks do not say whether a user is an app, so a person here may still be one. */
const senderSchema = z.union([personSchema, z.literal("integration"), z.null()]);
export type Sender = z.infer<typeof senderSchema>;

const common = z.object({ issue: issueSchema, at: z.number() });
const inSession = common.extend({ session: z.string(), appUserId: z.string(), sender: senderSchema });
const opening = inSession.extend({ guidance: z.string().optional() });

/** What is stored of a webhook. It does not depend on who the bot is, because finding that out takes a request. */
export const webhookPayloadSchema = z.discriminatedUnion("kind", [
  common.extend({ kind: z.literal("closed") }),
  common.extend({
    kind: z.literal("changed"),
    sender: senderSchema,
    /** The users who became the issue's assignee or delegate, and those who stopped being either. */
    gained: z.array(z.string()),
    lost: z.array(z.string()),
    edited: z.boolean(),
    /** Set if the edit changed just one field. */
    only: issueTextSchema.keyof().optional(),
    text: issueTextSchema,
  }),
  common.extend({ kind: z.literal("commented"), sender: senderSchema, id: z.string(), body: z.string() }),
  opening.extend({ kind: z.literal("delegated"), text: issueTextSchema }),
  opening.extend({ kind: z.literal("mentioned"), commentId: z.string(), text: issueTextSchema.optional() }),
  inSession.extend({
    kind: z.literal("prompted"),
    id: z.string(),
    body: z.string(),
    stop: z.boolean(),
    text: issueTextSchema.optional(),
  }),
]);
export type WebhookPayload = z.infer<typeof webhookPayloadSchema>;
export type PayloadOf<Kind extends WebhookPayload["kind"]> = Extract<WebhookPayload, { kind: Kind }>;
