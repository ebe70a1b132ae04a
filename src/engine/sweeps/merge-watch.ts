import { createHash, randomUUID } from "node:crypto";
import { PermanentError } from "../../common/errors.js";
import { repoNamed } from "../../config/repo-names.js";
import { isWatched, type WatchEvent } from "../../dispatch/model/watched-merges.js";
import type { OpenRepo, StageDeps } from "../../stages/deps.js";
import { inspectBaseCi, inspectForRevert, type MergeUnderWatch } from "../../stages/inspect-merges.js";
import { dispatchesIn, loadDispatches } from "../../store/dispatches/queries.js";
import { idsWithRecentMerges, listSuspensions, suspensionOf } from "../../store/merge-right.js";
import { upkeepJob, type UpkeepTask } from "../jobs.js";
import type { Services } from "../services.js";
import { queueInspection } from "./pull-requests.js";

/** Takes the names in a pull event. One such as `acme/api:main` may be the base of a watched merge. */
export async function queueWatchesForBranches(services: Services, names: string[]): Promise<void> {
  for (const name of names) {
    const [, written = "", branch] = /^([^:]+):(.+)$/.exec(name) ?? [];
    const repo = repoNamed(services.config.repos, written);
    if (repo && (await mergesUnderWatch(services, repo)).some(({ merge }) => merge.baseBranch === branch))
      await queueWatch(services, repo);
  }
}

export async function sweepMerges(services: Services): Promise<void> {
  for (const repo of Object.keys(services.config.repos))
    if ((await idsWithRecentMerges(services.redis, repo, Date.now())).length > 0)
      await queueWatch(services, repo);
}

function queueWatch({ queues, config }: Services, repo: string): Promise<void> {
  return queues.add(upkeepJob(randomUUID(), { task: "watch-merges", repo }, config.limits.debounce));
}

/** Fetches each base once, however many merges it has. */
export async function watchMerges(
  services: Services,
  stageDeps: StageDeps,
  repo: string,
  signal: AbortSignal,
): Promise<void> {
  const all = await mergesUnderWatch(services, repo);
  if (all.length === 0) return;
  const opened = await stageDeps.openRepo(repo, signal);
  for (const baseBranch of new Set(all.map(({ merge }) => merge.baseBranch))) {
    const merges = all.filter(({ merge }) => merge.baseBranch === baseBranch);
    await watchBase(services, stageDeps, opened, { repo, baseBranch, merges }).catch((error: unknown) => {
      // A base that was deleted must not end the watch on the others.
      if (!(error instanceof PermanentError)) throw error;
      services.log.warn({ err: error, repo, baseBranch }, "could not watch the merges on a base");
    });
  }
}

async function watchBase(
  { shared, recovery, dispatcher }: Services,
  stageDeps: StageDeps,
  opened: OpenRepo,
  { repo, baseBranch, merges }: { repo: string; baseBranch: string; merges: MergeUnderWatch[] },
): Promise<void> {
  const { mirror } = opened;
  async function report({ dispatch }: MergeUnderWatch, event: WatchEvent | null): Promise<void> {
    if (!event) return;
    await recovery.check(dispatch.issue, mirror.signal);
    await dispatcher.apply(dispatch.id, randomUUID(), event);
  }

  const { base: tip } = await mirror.fetch("merge-watch", { baseBranch, branch: baseBranch });
  // The search for reverts gives the same answer until the tip or the merges change.
  const key = `reverts-searched:${repo.toLowerCase()}:${baseBranch}`;
  const searched = createHash("sha256")
    .update([tip, ...merges.map(({ merge }) => merge.commit)].join())
    .digest("hex");
  if ((await shared.get(key)) !== searched) {
    for (const watched of merges) await report(watched, await inspectForRevert(mirror, watched, tip));
    await shared.set(key, searched);
  }
  for (const watched of merges) await report(watched, await inspectBaseCi(stageDeps, opened, watched));
}

async function mergesUnderWatch({ redis }: Services, repo: string): Promise<MergeUnderWatch[]> {
  const now = Date.now();
  return (await loadDispatches(redis, await idsWithRecentMerges(redis, repo, now))).flatMap((dispatch) =>
    (dispatch.watched ?? [])
      .filter((merge) => merge.repo.toLowerCase() === repo.toLowerCase() && isWatched(merge, now))
      .map((merge) => ({ dispatch, merge })),
  );
}

/** Follows a `merge` command: lifts the repo's suspensions, and inspects the pull requests that they kept waiting. */
export async function restoreMerging(
  services: Services,
  { origin, announced, repo, by, at }: Extract<UpkeepTask, { task: "restore-merging" }>,
  signal: AbortSignal,
): Promise<void> {
  const { redis, dispatcher, recovery } = services;
  const holders = (await listSuspensions(redis, repo))
    .filter((one) => one.at <= at)
    .map((one) => one.dispatch);
  if (holders.length === 0 && !announced) return;
  // The origin comes first: once the suspensions are gone, a repeat of this job would not tell it.
  for (const { id, issue } of await loadDispatches(redis, [
    ...new Set(announced ? holders : [origin, ...holders]),
  ])) {
    await recovery.check(issue, signal);
    const event = { type: "merging-restored", repo, by, at, isOrigin: id === origin } as const;
    await dispatcher.apply(id, `${id}:merging-restored:${origin}:${at}`, event);
  }
  for await (const { id, target } of dispatchesIn(redis, "openPulls"))
    if (target?.repo.toLowerCase() === repo.toLowerCase()) await queueInspection(services, id);
}

/** Redis may have lost a suspension, so the trackers' memos are recovered first. If they cannot be read, this throws. */
export async function isSuspended(
  { redis, platforms, recovery }: Services,
  repo: string,
  signal: AbortSignal,
): Promise<boolean> {
  for (const tracker of Object.keys(platforms.trackers)) await recovery.scan(tracker, signal);
  return (await suspensionOf(redis, repo)) !== null;
}
