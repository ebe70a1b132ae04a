// What the dashboard's routes answer. The browser imports the types alone.
import { z } from "zod";
import { VERBS } from "../../dispatch/model/events.js";
import { reasonSchema } from "../../dispatch/model/reasons.js";
import { stateSchema } from "../../dispatch/model/states.js";
import { timeSchema } from "../../operator/views.js";
import { auditRecordSchema, messageSchema } from "../../store/dispatches/journal.js";
import { heartbeatSchema } from "../../store/nodes.js";

const sessionSchema = z.object({ csrfToken: z.string() });
export type SignInReply = z.infer<typeof sessionSchema>;

const cardSchema = z.object({
  id: z.string(),
  issue: z.string(),
  title: z.string(),
  repo: z.string().nullable(),
  state: stateSchema,
  reason: reasonSchema.nullable(),
  detail: z.string().nullable(),
  attempt: z.number(),
  maxAttempts: z.number(),
  /** Null if unknown. */
  usd: z.number().nullable(),
  updatedAt: timeSchema,
});
export type Card = z.infer<typeof cardSchema>;

const cardListSchema = z.object({ count: z.number(), items: z.array(cardSchema) });

const boardSchema = z.object({
  needsPerson: cardListSchema,
  columns: z.array(cardListSchema.extend({ state: stateSchema })),
  /** How many dispatches have writes that are failing or were set aside. */
  withFailedWrites: z.number(),
});
export type Board = z.infer<typeof boardSchema>;

const resultsSchema = z.object({ items: z.array(cardSchema), next: z.string().nullable() });
export type Results = z.infer<typeof resultsSchema>;

const conversationSchema = z.object({
  /** The issue's text, as the agents are given it. */
  description: z.string().nullable(),
  items: z.array(
    messageSchema.omit({ write: true, dropped: true }).extend({
      at: timeSchema,
      /** Set if the message should be on the issue but has not been posted. */
      unposted: z.enum(["waiting", "failed"]).nullable(),
    }),
  ),
  /** The answers that an open question offers. */
  choices: z.array(z.string()),
  /** What a person can do while the dispatch is stuck or waiting. */
  advice: z.string().nullable(),
  /** The commit that `publish` would push. */
  checkpoint: z.string().nullable(),
  /** The commands that the dispatch accepts in its present state. */
  commands: z.array(z.enum(VERBS)),
  workflows: z.array(z.string()),
});
export type ConversationReply = z.infer<typeof conversationSchema>;

const auditsSchema = z.object({
  items: z.array(auditRecordSchema.extend({ at: timeSchema, awaitsApproval: z.boolean() })),
});
export type Audits = z.infer<typeof auditsSchema>;

const systemSchema = z.object({
  nodes: z.array(heartbeatSchema.extend({ startedAt: timeSchema, seenAt: timeSchema, silent: z.boolean() })),
  /** Webhooks that are stored and are not yet jobs. */
  inbox: z.number(),
  queues: z.array(
    z.object({
      name: z.string(),
      waiting: z.number(),
      active: z.number(),
      delayed: z.number(),
      ageMs: z.number(),
    }),
  ),
  failedWrites: z.array(
    z.object({
      dispatch: z.string(),
      issue: z.string(),
      at: timeSchema,
      kind: z.string(),
      error: z.string(),
      retrying: z.boolean(),
    }),
  ),
});
export type System = z.infer<typeof systemSchema>;
