import { z } from "zod";
import { issueSchema, issueTextSchema } from "../../../dispatch/model/issue.js";
import { pullPayloadSchema } from "../../forge/pull-events.js";
import { userSchema } from "../names.js";

const common = z.object({ issue: issueSchema, at: z.number(), sender: userSchema.nullable() });
const comment = z.object({ id: z.string(), body: z.string() });
const withText = common.extend({
  text: issueTextSchema,
  /** Set by the sweep, whose `text` may be newer than the event. */
  readLater: z.object({ author: userSchema.nullable() }).optional(),
});

/** What is kept of a webhook between `receive` and `interpret`. */
export const webhookPayloadSchema = z.discriminatedUnion("action", [
  /** `only` is set if an edit changed just one field. */
  withText.extend({ action: z.literal(["opened", "edited"]), only: issueTextSchema.keyof().optional() }),
  /** `name` is the assignee's login, or the label. */
  withText.extend({ action: z.literal(["assigned", "labeled"]), name: z.string() }),
  common.extend({ action: z.literal(["unassigned", "unlabeled"]), name: z.string() }),
  withText.extend({ action: z.literal("commented"), comment }),
  common.extend({ action: z.literal("commented-on-pull"), comment }),
  /** `echoed` is a comment or an issue of ours. */
  common.extend({ action: z.literal(["closed", "echoed"]) }),
  pullPayloadSchema.extend({ pusher: userSchema.nullish() }),
]);
export type WebhookPayload = z.infer<typeof webhookPayloadSchema>;
export type PullPayload = Extract<WebhookPayload, { action: "pull" }>;
export type IssuePayload = Exclude<WebhookPayload, PullPayload>;
