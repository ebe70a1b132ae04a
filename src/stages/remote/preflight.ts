import { allFinished } from "../../common/all-finished.js";
import { messageOf, PermanentError } from "../../common/errors.js";
import { assignmentOf } from "../../dispatch/model/dispatch.js";
import { StageError } from "../../dispatch/stage-error.js";
import { GitError } from "../../git/git.js";
import { checkpointRef, type Heads, type Mirror } from "../../git/mirror/mirror.js";
import type { StageContext } from "../stage.js";
import { baseIsBehind, guardThatRefused } from "./workflow-refusals.js";

/** Checks that the remote accepts pushes before money is spent on a worker. A recent push that worked is proof enough. */
export async function checkRemoteTakesWork(
  mirror: Mirror,
  heads: Heads,
  context: StageContext,
): Promise<void> {
  const { dispatch, run } = context;
  const { branch } = assignmentOf(dispatch).target;
  // A later round often follows a change to the remote's rules or branches.
  const isProven = (ref: string): boolean => dispatch.round.number === 1 && mirror.hasAcceptedLike(ref);
  const branchCanExist =
    heads.published !== null || (!heads.hasBranchBelow && isProven(`refs/heads/${branch}`));
  const hasPushed = dispatch.checkpoint && !dispatch.checkpoint.rejected;
  const takesCheckpoints = hasPushed || isProven(checkpointRef(dispatch.id, run.id));
  await allFinished(
    branchCanExist ? Promise.resolve() : checkBranchCanExist(mirror, branch),
    takesCheckpoints ? Promise.resolve() : tryPush(mirror, heads, context),
  );
}

async function tryPush(mirror: Mirror, heads: Heads, context: StageContext): Promise<void> {
  const { dispatch, run } = context;
  try {
    // A dry run would skip the remote's rules. The run's checkpoint later takes over this ref.
    await mirror.push(heads.base, checkpointRef(dispatch.id, run.id));
  } catch (error) {
    if (!(error instanceof GitError || error instanceof PermanentError)) throw error;
    const guard = guardThatRefused(error);
    if (guard) {
      const { baseBranch } = await context.heads();
      const newer = await mirror.fetch(dispatch.id, { ...assignmentOf(dispatch).target, baseBranch });
      if (newer.base !== heads.base) return tryPush(mirror, newer, context);
    }
    const detail = guard
      ? baseIsBehind(guard)
      : "The remote rejects the bot's pushes, so no worker was started.";
    throw new StageError({ fault: "push_rejected", detail, output: messageOf(error) }, { cause: error });
  }
}

export async function checkBranchCanExist(mirror: Mirror, branch: string): Promise<void> {
  const [other] = await mirror.conflictingBranches(branch);
  if (other === undefined) return;
  const detail = `The repository has a branch named \`${other}\`, and git cannot have \`${branch}\` beside it.`;
  throw new StageError({ fault: "branch_blocked", detail, output: "" }, { permanent: true });
}
