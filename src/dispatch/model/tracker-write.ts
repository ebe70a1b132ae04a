import { z } from "zod";
import { activitySchema } from "./dispatch.js";
import { memoSchema } from "./memo.js";
import { stateSchema } from "./states.js";

/** Every text is finished Markdown, safe to post and within `Tracker.commentLimit`. This is a stored format. */
export const trackerWriteSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("comment"), body: z.string(), memo: memoSchema.optional() }),
  /** The one status, edited in place. In a session, an activity that says `summary` takes its place. */
  z.object({
    kind: z.literal("status"),
    state: stateSchema,
    summary: z.string(),
    body: z.string(),
    session: z.string().nullable(),
    memo: memoSchema.optional(),
    /** The session has already been sent this status. */
    repeat: z.boolean().optional(),
    /** Set when only this is new: what the agent last thought, or a tool and its input. Both are plain text. */
    activity: activitySchema.optional(),
    /** Set when the dispatch waits for a person: the answers on offer, as plain text. May be empty. */
    choices: z.array(z.string()).optional(),
    /** The steps, as plain text, for a session's own checklist. */
    plan: z
      .array(
        z.object({ content: z.string(), status: z.enum(["pending", "inProgress", "completed", "canceled"]) }),
      )
      .optional(),
    /** All the links that a session should show. */
    links: z.array(z.object({ label: z.string(), url: z.string() })).optional(),
  }),
  /** The one comment about a merge, edited in place. The write's issue is the pull request. */
  z.object({ kind: z.literal("merge-status"), body: z.string(), delayId: z.string().optional() }),
  /** A reply in a review thread. The write's issue is the pull request. */
  z.object({ kind: z.literal("thread-reply"), thread: z.string(), body: z.string() }),
  /** Ends a session that the bot will not act on. */
  z.object({ kind: z.literal("refusal"), body: z.string(), session: z.string() }),
  /** Shows, without a comment, that the command in this comment was taken. */
  z.object({ kind: z.literal("reaction"), comment: z.string() }),
  z.object({ kind: z.literal("work-started") }),
  z.object({
    kind: z.literal("work-delivered"),
    pullRequest: z.object({ url: z.string(), title: z.string() }).nullable(),
    session: z.string().nullable(),
  }),
  /** Closes the issue as completed, unless it is closed. */
  z.object({ kind: z.literal("work-merged") }),
  /** The merge was reverted, so the issue is reopened. */
  z.object({ kind: z.literal("work-reverted") }),
]);
export type TrackerWrite = z.infer<typeof trackerWriteSchema>;
