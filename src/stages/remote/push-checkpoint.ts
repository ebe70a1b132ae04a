import { PermanentError } from "../../common/errors.js";
import type { Checkpoint } from "../../dispatch/model/audit-report.js";
import { assignmentOf, type Dispatch } from "../../dispatch/model/dispatch.js";
import type { RunFailed } from "../../dispatch/model/events.js";
import { GitError } from "../../git/git.js";
import type { Heads, Mirror } from "../../git/mirror/mirror.js";
import type { StageDeps } from "../deps.js";
import { catchUpWork, withRewording } from "../work-so-far.js";
import { fetchHeads } from "./heads.js";
import {
  baseIsBehind,
  guardThatRefused,
  isBehindOnWorkflows,
  ownWorkflowError,
  withoutWorkflows,
} from "./workflow-refusals.js";

const MOST_CATCH_UPS = 3;

interface CheckpointPush {
  checkpoint: Checkpoint;
  rejection: Error | null;
}

/**
 * Pushes a run's work, and returns the checkpoint that the remote took. If the remote's rules reject it, returns a
 * failure to replace the run's outcome. Other errors are thrown, and can be retried.
 */
export async function pushCheckpoint(
  deps: StageDeps,
  dispatch: Dispatch,
  work: Checkpoint,
  signal: AbortSignal,
): Promise<Checkpoint | RunFailed> {
  const { mirror } = await deps.openRepo(assignmentOf(dispatch).target.repo, signal);
  const currentHeads = async (): Promise<Heads> =>
    withRewording(mirror, await fetchHeads(deps, dispatch, signal), { ...dispatch, checkpoint: work });
  let { checkpoint, rejection } = await pushCatchingUp(mirror, dispatch, work, currentHeads);
  if (!rejection) return checkpoint;

  const guard = guardThatRefused(rejection);
  const own = guard && !work.empty && (await ownWorkflowError(mirror, guard, work.commit));
  if (own) {
    const rest = await withoutWorkflows(mirror, guard, checkpoint, await currentHeads());
    ({ checkpoint, rejection } = await pushCatchingUp(mirror, dispatch, rest, currentHeads));
    if (!rejection) {
      const patch = own.failure.patch && deps.redact(own.failure.patch);
      return { type: "run-failed", permanent: true, failure: { ...own.failure, patch }, checkpoint };
    }
  }
  const lastGuard = guardThatRefused(rejection);
  const detail = lastGuard ? baseIsBehind(lastGuard) : "The remote rejected the work.";
  const failure = { fault: "push_rejected", detail, output: deps.redact(rejection.message) } as const;
  return { type: "run-failed", permanent: true, failure, checkpoint: { ...work, rejected: true } };
}

/** Conflicts from catching up are committed as markers, and named in the checkpoint for the next worker. */
async function pushCatchingUp(
  mirror: Mirror,
  dispatch: Dispatch,
  work: Checkpoint,
  currentHeads: () => Promise<Heads>,
): Promise<CheckpointPush> {
  let checkpoint = work;
  for (let catchUps = 0; catchUps <= MOST_CATCH_UPS; catchUps++) {
    const rejection = await rejectionOf(mirror, checkpoint);
    const guard = guardThatRefused(rejection);
    const heads = guard && (await currentHeads());
    if (!heads || !(await isBehindOnWorkflows(mirror, guard, checkpoint.commit, heads)))
      return { checkpoint, rejection };
    const { commit, conflicts } = await catchUpWork(mirror, work.commit, heads, {
      ...dispatch,
      checkpoint: work,
    });
    checkpoint = {
      ...work,
      commit,
      conflicts: [...new Set([...(work.conflicts ?? []), ...conflicts])],
      empty: !heads.rewordedFrom && (commit === heads.base || commit === heads.published),
      reworded: heads.rewordedFrom ? work.reworded : undefined,
    };
  }
  throw new Error("The base's workflows changed again each time that the work caught up with them.");
}

async function rejectionOf(mirror: Mirror, { commit, ref }: Checkpoint): Promise<Error | null> {
  try {
    // Forced, since the ref is this run's alone, and an earlier try may have left a newer base on it.
    await mirror.push(`+${commit}`, ref);
    return null;
  } catch (error) {
    if (error instanceof PermanentError && error.cause instanceof GitError) return error;
    throw error;
  }
}
