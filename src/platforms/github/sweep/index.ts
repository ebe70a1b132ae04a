import { z } from "zod";
import { messageOf } from "../../../common/errors.js";
import type { Collect } from "../../tracker.js";
import type { Context } from "../context.js";
import { placeSchema, readFeed } from "./read-feed.js";
import { CLOSED_PULLS, COMMENTS, EVENTS, ISSUES } from "./feeds.js";
import { Findings } from "./missed-webhooks.js";

/** A repo that has not been swept for this long starts afresh. */
const CURSOR_MEMORY_MS = 30 * 24 * 3_600_000;

const cursorSchema = z.object({
  issues: placeSchema,
  events: placeSchema,
  comments: placeSchema,
  pulls: placeSchema,
});
type Cursor = z.infer<typeof cursorSchema>;

export async function sweep(context: Context, collect: Collect, signal: AbortSignal): Promise<void> {
  const failures: unknown[] = [];
  for (const repo of context.repoNames) {
    const key = `github:sweep:${repo.toLowerCase()}`;
    try {
      await context.shared.exclusively(key, signal, () => sweepRepo(context, repo, key, collect, signal));
    } catch (error) {
      signal.throwIfAborted();
      failures.push(error);
    }
  }
  if (failures.length > 1) throw new AggregateError(failures, failures.map(messageOf).join("\n"));
  if (failures.length === 1) throw failures[0];
}

async function sweepRepo(
  context: Context,
  repo: string,
  key: string,
  collect: Collect,
  signal: AbortSignal,
): Promise<void> {
  const { api, auth, shared } = context;
  const save = (next: Cursor): Promise<void> => shared.set(key, JSON.stringify(next), CURSOR_MEMORY_MS);
  const stored = await shared.get(key);
  const cursor = stored === null ? null : cursorSchema.parse(JSON.parse(stored));
  // Should the first sweep fail, the next must still find what has happened since.
  if (!cursor) await save(cursorAt(await context.clock.now()));

  const issues = await readFeed(api, repo, ISSUES, cursor?.issues ?? null, signal);
  const events = await readFeed(api, repo, EVENTS, cursor?.events ?? null, signal);
  const comments = await readFeed(api, repo, COMMENTS, cursor?.comments ?? null, signal);
  const pulls = await readFeed(api, repo, CLOSED_PULLS, cursor?.pulls ?? null, signal);

  const findings = new Findings(context, repo, await auth.identity(signal), signal);
  await findings.addOpenings(issues.fresh);
  findings.addEvents(events.fresh);
  await findings.addComments(comments.fresh);
  findings.addPulls(pulls.fresh);
  for (const found of findings.oldestFirst()) await collect(found.key, found.notice);
  await save({ issues: issues.place, events: events.place, comments: comments.place, pulls: pulls.place });
}

function cursorAt(now: number): Cursor {
  // GitHub's stamps have whole seconds.
  const place = { from: now - (now % 1000), seen: [], etag: null };
  return { issues: place, events: place, comments: place, pulls: place };
}
