import { z } from "zod";
import { issueSchema, issueTextSchema } from "../../../dispatch/model/issue.js";
import { pullPayloadSchema } from "../../forge/pull-events.js";
import { userSchema } from "../names.js";

const common = z.object({ issue: issueSchema, at: z.number(), sender: userSchema.nullable() });
const comment = z.object({ id: z.string(), body: z.string() });
const trigger = z.enum(["assignment", "label"]);
const withText = common.extend({
  text: issueTextSchema,
  /** Set by the sweep, whose `text` may be newer than the event. */
  readLater: z.object({ author: userSchema.nullable() }).optional(),
});

/** What is kept of a webhook between `receive` and `interpret`. */
export const payloadSchema = z.discriminatedUnion("action", [
  /** `only` is set if an edit changed just one field. */
  withText.extend({ action: z.literal(["opened", "edited"]), only: issueTextSchema.keyof().optional() }),
  /** The bot's assignment or its label was added or removed. */
  withText.extend({ action: z.literal("toggled"), trigger, added: z.boolean() }),
  /** Some assignee or label changed. `present` has the logins or labels after the change, and `key` is the webhook's. */
  withText.extend({ action: z.literal("changed"), trigger, present: z.array(z.string()), key: z.string() }),
  withText.extend({ action: z.literal("commented"), comment }),
  common.extend({ action: z.literal("commented-on-pull"), comment }),
  /** `echoed` is a comment or an issue of ours. */
  common.extend({ action: z.literal(["closed", "echoed"]) }),
  pullPayloadSchema.extend({ pusher: userSchema.nullish() }),
  z.object({ action: z.literal(["check-failed", "check-passed"]), repo: z.string(), commit: z.string() }),
]);
export type GiteaPayload = z.infer<typeof payloadSchema>;
export type PayloadOf<Action> = Extract<GiteaPayload, { action: Action }>;
export type GiteaIssuePayload = Extract<GiteaPayload, { at: number }>;
