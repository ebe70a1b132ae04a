import { z } from "zod";
import { CURSOR_TTL_MS, OVERLAP_MS, sweepEachRepo } from "../../forge/sweep.js";
import type { Collect } from "../../tracker.js";
import type { GiteaContext } from "../context.js";
import { sinceQuery } from "../issues/requests.js";
import { giteaIssueSchema } from "../issues/shapes.js";
import { ownerAndRepo } from "../names.js";
import { missedOn, type MissedWebhook } from "./missed-webhooks.js";

const cursorSchema = z.object({
  /** Epoch milliseconds on Gitea's clock, in whole seconds like its stamps. Nothing older is looked at. */
  from: z.number(),
  /** The keys of what happened since `from` and was already collected. */
  seen: z.array(z.string()),
});

export function sweep(context: GiteaContext, collect: Collect): Promise<void> {
  return sweepEachRepo(context, "gitea", (repo, key) => sweepRepo(context, repo, key, collect));
}

/** Gitea has no feed of a repo's events, so this lists the issues that changed and reads the timeline of each. */
async function sweepRepo(context: GiteaContext, repo: string, key: string, collect: Collect): Promise<void> {
  const { api, shared, clock } = context;
  const save = (next: z.infer<typeof cursorSchema>): Promise<void> =>
    shared.set(key, JSON.stringify(next), CURSOR_TTL_MS);
  // The first request sets the clock.
  await context.bot();
  const now = Math.floor((await clock.now()) / 1000) * 1000;
  const stored = await shared.get(key);
  const cursor = stored === null ? null : cursorSchema.parse(JSON.parse(stored));
  const from = cursor?.from ?? now;
  // Saved first, so that if this first sweep fails the next still finds what happened since.
  if (!cursor) await save({ from, seen: [] });

  const issues = await api.list(giteaIssueSchema, ({ repos }, paging) =>
    repos.issueListIssues(...ownerAndRepo(repo), { state: "all", ...sinceQuery(from), ...paging }),
  );
  const found: MissedWebhook[] = [];
  for (const issue of issues.toReversed()) found.push(...(await missedOn(context, issue, from)));
  for (const missed of found.toSorted((a, b) => a.at - b.at))
    if (cursor && !cursor.seen.includes(missed.key)) await collect(missed.key, missed.payload);

  const next = Math.max(from, now - OVERLAP_MS);
  await save({ from: next, seen: found.filter(({ at }) => at >= next).map((missed) => missed.key) });
}
