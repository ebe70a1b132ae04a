import { z } from "zod";
import { causeSchema } from "../../dispatch/model/reasons.js";
import { stateSchema } from "../../dispatch/model/states.js";

/** All of it is plain text. Each channel escapes and shortens it in its own way. It is stored in jobs. */
export const pingSchema = z.object({
  /** The same on every try. */
  id: z.string(),
  /** `state` says that the dispatch has entered one. An `alert` is for the operator, whatever the state. */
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
  /** The same in all that a channel hears of one piece of trouble. */
  incident: z.string().nullable().default(null),
  /** The other issues that it stands for. */
  others: z.array(z.string()).default([]),
  /** The name of whoever dispatched. */
  owner: z.string().nullable().default(null),
});
export type Ping = z.infer<typeof pingSchema>;

export interface Channel {
  /**
   * `mentions` come from the config, and nobody else is notified by name.
   * Throws a `PermanentError` or `RateLimitError` where the failure is one. No error quotes the channel's URL.
   */
  send(ping: Ping, mentions: string[], signal: AbortSignal): Promise<void>;
}
