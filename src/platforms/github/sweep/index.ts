import { z } from "zod";
import { CURSOR_TTL_MS, sweepEachRepo } from "../../forge/sweep.js";
import type { Collect } from "../../tracker.js";
import type { GitHubContext } from "../context.js";
import { CLOSED_PULLS, COMMENTS, EVENTS, ISSUES } from "./feeds.js";
import { MissedWebhooks } from "./missed-webhooks.js";
import { feedCursorSchema, readFeed } from "./read-feed.js";

const cursorSchema = z.object({
  issues: feedCursorSchema,
  events: feedCursorSchema,
  comments: feedCursorSchema,
  pulls: feedCursorSchema,
});
type Cursor = z.infer<typeof cursorSchema>;

export function sweep(context: GitHubContext, collect: Collect): Promise<void> {
  return sweepEachRepo(context, "github", (repo, key) => sweepRepo(context, repo, key, collect));
}

async function sweepRepo(context: GitHubContext, repo: string, key: string, collect: Collect): Promise<void> {
  const { api, shared } = context;
  const save = (next: Cursor): Promise<void> => shared.set(key, JSON.stringify(next), CURSOR_TTL_MS);
  const stored = await shared.get(key);
  const cursor = stored === null ? null : cursorSchema.parse(JSON.parse(stored));
  // Saved first, so that if this first sweep fails the next still finds what happened since.
  if (!cursor) await save(cursorAt(await context.clock.now()));

  const issues = await readFeed(api, repo, ISSUES, cursor?.issues ?? null);
  const events = await readFeed(api, repo, EVENTS, cursor?.events ?? null);
  const comments = await readFeed(api, repo, COMMENTS, cursor?.comments ?? null);
  const pulls = await readFeed(api, repo, CLOSED_PULLS, cursor?.pulls ?? null);

  const missed = new MissedWebhooks(context, repo, await context.identity());
  await missed.addOpenings(issues.fresh);
  missed.addEvents(events.fresh);
  await missed.addComments(comments.fresh);
  missed.addPulls(pulls.fresh);
  for (const found of missed.oldestFirst()) await collect(found.key, found.payload);
  await save({
    issues: issues.cursor,
    events: events.cursor,
    comments: comments.cursor,
    pulls: pulls.cursor,
  });
}

function cursorAt(now: number): Cursor {
  // GitHub's stamps have whole seconds.
  const start = { from: now - (now % 1000), seen: [], etag: null };
  return { issues: start, events: start, comments: start, pulls: start };
}
