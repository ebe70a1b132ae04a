import { allFinished } from "../../common/all-finished.js";
import { messageOf, PermanentError } from "../../common/errors.js";
import { assignmentOf } from "../../dispatch/model/dispatch.js";
import { StageError } from "../../dispatch/stage-error.js";
import { GitError } from "../../git/git.js";
import { checkpointRef, type Heads, type Mirror } from "../../git/mirror/mirror.js";
import type { StageContext } from "../stage.js";

/** Checks that the remote accepts pushes before money is spent on a worker. */
export async function checkRemoteTakesWork(
  mirror: Mirror,
  heads: Heads,
  context: StageContext,
): Promise<void> {
  const { dispatch } = context;
  const hasPushed = dispatch.checkpoint && !dispatch.checkpoint.rejected;
  await allFinished(
    heads.published === null
      ? checkBranchCanExist(mirror, assignmentOf(dispatch).target.branch)
      : Promise.resolve(),
    hasPushed ? Promise.resolve() : tryPush(mirror, heads, context),
  );
}

async function tryPush(mirror: Mirror, heads: Heads, { dispatch, run }: StageContext): Promise<void> {
  try {
    // A dry run would skip the remote's rules. The run's checkpoint later fast-forwards this ref.
    await mirror.push(heads.base, checkpointRef(dispatch.id, run.id));
  } catch (error) {
    if (!(error instanceof GitError || error instanceof PermanentError)) throw error;
    const detail = "The remote rejects the bot's pushes, so no worker was started.";
    throw new StageError({ fault: "push_rejected", detail, output: messageOf(error) }, { cause: error });
  }
}

export async function checkBranchCanExist(mirror: Mirror, branch: string): Promise<void> {
  const [other] = await mirror.conflictingBranches(branch);
  if (other === undefined) return;
  const detail = `The repository has a branch named \`${other}\`, and git cannot have \`${branch}\` beside it.`;
  throw new StageError({ fault: "branch_blocked", detail, output: "" }, { permanent: true });
}
