import { z } from "zod";
import type { ChannelConfig } from "../../config/schema/notify.js";
import { causeSchema } from "../../dispatch/model/reasons.js";
import { stateSchema } from "../../dispatch/model/states.js";

/** A ping as it is stored in jobs. All text is plain: each channel escapes and shortens it. */
export const pingSchema = z.object({
  /** The same on every try. */
  id: z.string(),
  /** `state`: the dispatch entered a state. `alert`: something needs the operator, whatever the state. */
  kind: z.enum(["state", "alert", "reminder", "acknowledged", "resolved"]).default("state"),
  /** Epoch milliseconds. */
  at: z.number(),
  dispatch: z.string(),
  state: stateSchema,
  issue: z.object({ identifier: z.string(), title: z.string(), url: z.string() }),
  reason: z.string().nullable(),
  cause: causeSchema.nullable().default(null),
  /** One sentence on what happened. */
  summary: z.string(),
  gaps: z.array(z.string()),
  /** The one thing for a person to do, if there is one. */
  next: z.string().nullable(),
  pullRequest: z.string().nullable(),
  /** The incident's id, shared by its first ping, reminders and updates. */
  incident: z.string().nullable().default(null),
  /** The other issues in the same incident. */
  others: z.array(z.string()).default([]),
  /** The name of whoever dispatched. */
  owner: z.string().nullable().default(null),
});
export type Ping = z.infer<typeof pingSchema>;

export type ChannelConfigOf<Kind> = Extract<ChannelConfig, { kind: Kind }>;

export interface Channel {
  /**
   * `mentions` come from the config, and nobody else is notified by name.
   * Throws a `PermanentError` or `RateLimitError` where the failure is one. No error quotes the channel's URL.
   */
  send(ping: Ping, mentions: string[], signal: AbortSignal): Promise<void>;
}
