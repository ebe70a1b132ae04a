import { unifiedDiff } from "../../audit/change/patch.js";
import { PermanentError } from "../../common/errors.js";
import type { Checkpoint } from "../../dispatch/model/audit-report.js";
import { StageError } from "../../dispatch/stage-error.js";
import { nulSeparated } from "../../git/git.js";
import type { Heads } from "../../git/mirror/mirror.js";
import { commitAsAuthor } from "../../git/objects/authored.js";
import { startOf } from "../../git/objects/blobs.js";
import { jointTree } from "../../git/objects/commits.js";
import { readMessage } from "../../git/objects/history.js";
import { withPathsFrom } from "../../git/objects/trees.js";
import type { Repository } from "../../git/repository.js";
import type { WorkflowGuard } from "../../platforms/platform.js";
import { PLATFORMS } from "../../platforms/registry.js";

// Without the `workflows` permission, a host with a workflow guard refuses a push to any ref if the commit changes a
// workflow. It also refuses a commit that merely lacks a later change to one.

const MAX_PATCH_LENGTH = 60_000;

/** For a refusal that neither the work nor a newer base explains. */
export function baseIsBehind({ host }: WorkflowGuard): string {
  return (
    `${host} refused the push, because the base branch's workflows differ from the default branch's and the bot lacks ` +
    "the `workflows` permission. Give it that permission, or bring the base's workflows up to date."
  );
}

/** Goes by git's message, since a repo that has only a `url` can be on such a host too. */
export function guardThatRefused(error: unknown): WorkflowGuard | undefined {
  const guards = PLATFORMS.flatMap(({ workflowGuard }) => workflowGuard ?? []);
  return guards.find(({ refusal }) => error instanceof PermanentError && refusal.test(error.message));
}

/** Whether the base or the branch has a change to a workflow that `commit` lacks. */
export async function isBehindOnWorkflows(
  repo: Repository,
  guard: WorkflowGuard,
  commit: string,
  heads: Heads,
): Promise<boolean> {
  for (const tip of new Set([heads.base, heads.published ?? heads.base])) {
    const shared = await repo.line(["merge-base", tip, commit], { expect: [1] });
    if (!shared || (await changedWorkflows(repo, guard, shared, tip)).length > 0) return true;
  }
  return false;
}

/** The failure to report if the work itself changes a workflow. Its patch holds nobody else's change. */
export async function ownWorkflowError(
  repo: Repository,
  guard: WorkflowGuard,
  work: string,
): Promise<StageError | null> {
  const from = await jointTree(repo, await parentsOf(repo, work));
  if ((await changedWorkflows(repo, guard, from, work)).length === 0) return null;
  const patch = await startOf(unifiedDiff(repo, from, work, [guard.folder]), MAX_PATCH_LENGTH);
  const detail = `${guard.host} refused the push, because the work changes a workflow and the bot lacks the \`workflows\` permission.`;
  return new StageError({ fault: "workflow_permission", detail, output: "", patch }, { permanent: true });
}

/** Why the host refused work that is up to date with its base. */
export async function workflowError(
  repo: Repository,
  guard: WorkflowGuard,
  work: string,
): Promise<StageError> {
  return (
    (await ownWorkflowError(repo, guard, work)) ??
    new StageError({ fault: "push_rejected", detail: baseIsBehind(guard), output: "" }, { permanent: true })
  );
}

/** The checkpoint without its workflow changes, which can be pushed. */
export async function withoutWorkflows(
  repo: Repository,
  guard: WorkflowGuard,
  checkpoint: Checkpoint,
  heads: Heads,
): Promise<Checkpoint> {
  const { commit: work, conflicts } = checkpoint;
  const parents = await parentsOf(repo, work);
  const from = await jointTree(repo, parents);
  const tree = await withPathsFrom(repo, work, from, await changedWorkflows(repo, guard, from, work));
  const [message, date] = [await readMessage(repo, work), await repo.dateOf(work)];
  return {
    ...checkpoint,
    commit: await commitAsAuthor(repo, heads, { tree, parents, message, date }),
    conflicts: conflicts?.filter((path) => !path.startsWith(`${guard.folder}/`)),
  };
}

async function parentsOf(repo: Repository, commit: string): Promise<string[]> {
  return (await repo.line(["rev-parse", `${commit}^@`])).split("\n");
}

async function changedWorkflows(
  repo: Repository,
  guard: WorkflowGuard,
  from: string,
  to: string,
): Promise<string[]> {
  const { stdout } = await repo.git(["diff-tree", "-r", "-z", "--name-only", from, to, "--", guard.folder]);
  return nulSeparated(stdout);
}
