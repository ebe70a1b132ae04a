import { messageOf } from "../../common/errors.js";
import type { Issue, TrackerName } from "../../dispatch/model/issue.js";
import type { WriteContext } from "./create-once.js";
import { sameName } from "./names.js";

/** A repo that has not been swept for this long starts afresh. */
export const CURSOR_TTL_MS = 30 * 24 * 3_600_000;
/** How late an item may appear in its list and still be found. */
export const OVERLAP_MS = 60_000;
const READ_TTL_MS = 90 * 24 * 3_600_000;

type IssueId = Pick<Issue, "tracker" | "id">;

/** A repo that fails does not hold up the others. `sweepRepo` is given the key of the repo's cursor. */
export async function sweepEachRepo(
  { shared, signal, repoNames }: WriteContext & { repoNames: string[] },
  tracker: TrackerName,
  sweepRepo: (repo: string, key: string) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  for (const repo of repoNames) {
    const key = `${tracker}:sweep:${repo.toLowerCase()}`;
    try {
      await shared.exclusively(key, signal, () => sweepRepo(repo, key));
    } catch (error) {
      signal.throwIfAborted();
      failures.push(error);
    }
  }
  if (failures.length > 1) throw new AggregateError(failures, failures.map(messageOf).join("\n"));
  if (failures.length === 1) throw failures[0];
}

/** Limits a sweep to those of the configured repos that are among `repos`, if it is given. */
export function withRepos<Context extends { repoNames: string[] }>(
  context: Context,
  repos?: string[],
): Context {
  const repoNames = context.repoNames.filter((name) => repos?.some((repo) => sameName(name, repo)) ?? true);
  return { ...context, repoNames };
}

/** Webhooks and the sweep use the same key, so that a command runs once. */
export function commentKey(id: string): string {
  return `comment:${id}`;
}

/** Whether a dispatch has read this issue. Nothing on the host shows that an issue was dispatched by a mention. */
export async function wasRead({ shared }: WriteContext, issue: IssueId): Promise<boolean> {
  return (await shared.get(readKey(issue))) !== null;
}

export function markRead({ shared }: WriteContext, issue: IssueId): Promise<void> {
  return shared.set(readKey(issue), "yes", READ_TTL_MS);
}

function readKey({ tracker, id }: IssueId): string {
  return `${tracker}:read:${id}`;
}
