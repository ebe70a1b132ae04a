import { unifiedDiff } from "../../audit/change/patch.js";
import { PermanentError } from "../../common/errors.js";
import { StageError } from "../../dispatch/stage-error.js";
import { nulSeparated } from "../../git/git.js";
import { startOf } from "../../git/objects/blobs.js";
import { withPathsFrom } from "../../git/objects/trees.js";
import type { Repository } from "../../git/repository.js";

// GitHub refuses any push that changes a workflow, to any ref, unless the credential has a permission for just that.

const WORKFLOWS = ".github/workflows";
const MAX_PATCH_LENGTH = 60_000;

export function isWorkflowRefusal(error: unknown): boolean {
  return (
    error instanceof PermanentError &&
    /refusing to allow an? .* to create or update workflow/.test(error.message)
  );
}

export async function workflowError(repo: Repository, from: string, work: string): Promise<StageError> {
  const patch = await startOf(unifiedDiff(repo, from, work, [WORKFLOWS]), MAX_PATCH_LENGTH);
  const detail =
    "GitHub refused the push, because the work changes a workflow and the bot lacks the `workflows` permission.";
  return new StageError({ fault: "workflow_permission", detail, output: "", patch }, { permanent: true });
}

/** The tree without its workflow changes, which can be pushed. */
export async function withoutWorkflows(repo: Repository, from: string, tree: string): Promise<string> {
  const { stdout } = await repo.git(["diff-tree", "-r", "-z", "--name-only", from, tree, "--", WORKFLOWS]);
  return withPathsFrom(repo, tree, from, nulSeparated(stdout));
}
