import type { Dispatch } from "../dispatch/model/dispatch.js";
import { CI_WATCH_MS, type WatchedMerge, type WatchEvent } from "../dispatch/model/watched-merges.js";
import { LOG_OPTIONS, parseLog } from "../git/objects/history.js";
import type { Repository } from "../git/repository.js";
import { findReverts } from "../git/reverts.js";
import { issueTrailer } from "../messages/commit-message.js";
import type { OpenRepo, StageDeps } from "./deps.js";
import { matchesCheckName } from "./inspect-ci.js";

export interface MergeUnderWatch {
  dispatch: Dispatch;
  merge: WatchedMerge;
}

export async function inspectForRevert(
  mirror: Repository,
  watched: MergeUnderWatch,
  tip: string,
): Promise<WatchEvent | null> {
  const { commit, pull } = watched.merge;
  const from = await baseBefore(mirror, watched);
  const revert = from && (await findReverts(mirror, [{ commit, from, pull }], tip)).get(commit);
  return revert ? { type: "merge-reverted", commit, revert } : null;
}

/** Looks for a check that fails on the service's merge, and did not fail on the base before it. */
export async function inspectBaseCi(
  { platforms, redact }: StageDeps,
  { mirror, settings }: OpenRepo,
  watched: MergeUnderWatch,
): Promise<WatchEvent | null> {
  const { repo, commit, at, byService, ciFailed } = watched.merge;
  const host = platforms.hostOf(repo);
  if (!host || !byService || ciFailed || Date.now() - at > CI_WATCH_MS) return null;
  const failingOn = async (ref: string): Promise<string[]> =>
    (await host.failedChecks(repo, ref, mirror.signal))
      .map(({ name }) => name)
      .filter((name) => !settings.pullRequests.ignoreChecks.some((glob) => matchesCheckName(glob, name)));
  const failing = await failingOn(commit);
  if (failing.length === 0) return null;
  const from = await baseBefore(mirror, watched);
  const earlier = from ? await failingOn(from) : [];
  const checks = failing
    .filter((name) => !earlier.includes(name))
    .map((name) => redact(name).replaceAll(/\s+/g, " "));
  return checks.length > 0 ? { type: "merge-failed-ci", commit, checks } : null;
}

/**
 * The tip of the base before a merge. A rebase or a fast-forward lands several commits, which are told from the
 * base's own by the trailer that names the issue.
 */
export async function baseBefore(
  mirror: Repository,
  { dispatch, merge }: MergeUnderWatch,
): Promise<string | null> {
  const { stdout } = await mirror.git(["log", ...LOG_OPTIONS, "--ignore-missing", merge.commit, "--"]);
  for (const { id, parents, message } of parseLog(stdout).toReversed()) {
    const isLanded =
      id === merge.commit ||
      (message.split("\n").includes(issueTrailer(dispatch)) &&
        !dispatch.watched?.some(({ commit }) => commit === id));
    if (!isLanded) return id;
    // In a merge of the base into the pull request, the base is the second parent.
    if (parents.length > 1)
      return (merge.fastForward ? parents[1] : id === merge.commit ? parents[0] : id) ?? null;
  }
  return null;
}
