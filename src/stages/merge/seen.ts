import { assignmentOf, type Dispatch } from "../../dispatch/model/dispatch.js";
import type { Outcome } from "../../dispatch/model/events.js";
import type { SeenMerge } from "../../dispatch/model/merge.js";
import type { StageDeps } from "../deps.js";
import { readOpenPull } from "../remote/heads.js";
import type { StageContext } from "../stage.js";

/** Undefined unless the pull request is merged. What landed is fetched only if the service may have merged it. */
export async function seenMergeOf(
  deps: StageDeps,
  dispatch: Dispatch,
  pull: { head: string; mergeCommit: string | null } | undefined,
  signal: AbortSignal,
): Promise<SeenMerge | undefined> {
  if (!pull?.mergeCommit) return undefined;
  const { head, mergeCommit: commit } = pull;
  if (!dispatch.merge?.shown) return { head, commit, tree: null };
  const { mirror } = await deps.openRepo(assignmentOf(dispatch).target.repo, signal);
  await mirror.fetchCommit(commit);
  return { head, commit, tree: await mirror.line(["rev-parse", `${commit}^{tree}`]) };
}

/** The outcome of a run that has found its pull request merged or closed. */
export async function endedPull(
  deps: StageDeps,
  { dispatch, signal }: StageContext,
  state: "merged" | "closed",
): Promise<Outcome> {
  const pull = state === "merged" ? await readOpenPull(deps, dispatch, signal) : undefined;
  return { type: "pull-ended", state, merged: await seenMergeOf(deps, dispatch, pull, signal) };
}
