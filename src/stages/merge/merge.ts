// The head of a repo's merge queue. One run checks and a later one asks the host, so that what was checked is stored first.
import { assignmentOf } from "../../dispatch/model/dispatch.js";
import type { Outcome } from "../../dispatch/model/events.js";
import type { MergeRunResult, MergeState } from "../../dispatch/model/merge.js";
import {
  assessMerge,
  BASE_CHANGED,
  type MergePass,
  passToMerge,
} from "../../dispatch/rules/merging/conditions.js";
import { checkpointRef, type Mirror } from "../../git/mirror/mirror.js";
import { catchUp } from "../../git/objects/commits.js";
import { commitMessage, readCommitMessage } from "../../messages/commit-message.js";
import { commitToLand } from "../commits/host-signing.js";
import type { StageDeps } from "../deps.js";
import type { TargetHeads } from "../remote/heads.js";
import type { StageContext } from "../stage.js";
import { checkCandidate } from "./check.js";
import { type HostedPull, hostedPullOf, readConditions } from "./conditions.js";
import { endedPull, seenMergeOf } from "./seen.js";

interface MergeJob {
  deps: StageDeps;
  context: StageContext;
  pull: HostedPull;
  mirror: Mirror;
  heads: TargetHeads;
  merge: MergeState;
  pass: MergePass;
}

type Ending = MergeRunResult | { kind: "merged"; commit: string };

export async function runMerge(deps: StageDeps, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { merge } = dispatch;
  const pass = passToMerge(dispatch);
  const pull = hostedPullOf(deps, dispatch);
  if (!merge || typeof pass === "string")
    throw new Error(`Dispatch ${dispatch.id} is queued without a pass.`);
  if (!pull)
    return { type: "merge-ran", result: { kind: "refused", reason: "The repository has no code host." } };
  const heads = await context.heads();
  if (heads.pullState && heads.pullState !== "open") return endedPull(deps, context, heads.pullState);
  const { mirror } = await deps.openRepo(pull.repo, signal);
  const job = { deps, context, pull, mirror, heads, merge, pass };
  const result = await (merge.phase !== "queued" && merge.group
    ? checkGroup(job, merge.group)
    : takeTurn(job));
  if (result.kind === "broken") await setStatus(job, pass.commit, result.summary, "failure");
  if (result.kind !== "merged") return { type: "merge-ran", result };
  const merged = await seenMergeOf(deps, dispatch, { head: pass.commit, mergeCommit: result.commit }, signal);
  return { type: "pull-ended", state: "merged", merged };
}

async function takeTurn(job: MergeJob): Promise<Ending> {
  const { deps, context, pull, mirror, heads, merge, pass } = job;
  const { dispatch, signal } = context;
  if (heads.published === merge.catchUp?.commit) return { kind: "caught-up" };
  if (await hasLostBase(job)) return { kind: "refused", reason: BASE_CHANGED };
  const conditions = await readConditions(deps, dispatch, pull, context.isSuspended, signal);
  // Git and the host's API disagree for a moment after a push.
  if (conditions.head !== heads.published) return { kind: "not-yet" };
  const { ground } = assessMerge(dispatch, merge, conditions);
  if (!ground || (ground === "proven" && merge.ground !== "proven")) return { kind: "held", conditions };
  if (conditions.hostQueue) return merge.call ? askHost(job, false) : { kind: "checked", tree: null };

  const { base, baseBranch } = heads;
  const { commit, conflicts } = await catchUp(mirror, pass.commit, heads, commitMessage(dispatch));
  if (conflicts.length > 0) {
    const summary = `It conflicts with ${baseBranch}.`;
    const evidence = `The pull request conflicts with ${baseBranch}. Resolve the conflicts.`;
    return { kind: "broken", id: `conflict-${pass.commit}`, summary, evidence };
  }
  const tree = await treeOf(mirror, commit);
  const isChecked = merge.trees.includes(tree);
  const isAudited = tree === (await treeOf(mirror, pass.commit));
  if (!isChecked && !isAudited) {
    const failure = await checkCandidate(deps, context, { pass, base, commit, tree });
    if (failure) return failure;
  }
  const isUpToDate = commit === pass.commit;
  if (!isUpToDate && (conditions.mustCatchUp || merge.mustCatchUp)) return catchBranchUp(job, commit, tree);
  if (!isChecked || !merge.call) return { kind: "checked", tree };
  // Set only once the tree is stored, so that a failed request does not repeat the checks.
  if (!isUpToDate) await setStatus(job, pass.commit, checkedAgain(job), "success");
  return askHost(job, isUpToDate);
}

async function hasLostBase({ context, mirror, heads, pass }: MergeJob): Promise<boolean> {
  if (heads.rebuilt || heads.baseBranch !== context.dispatch.target?.baseBranch) return true;
  return !(await mirror.resolve(`${pass.base}^{commit}`)) || !(await mirror.contains(heads.base, pass.base));
}

/** Takes two runs. The first saves the commit under a checkpoint's ref, and the second, on any node, moves the branch. */
async function catchBranchUp(job: MergeJob, commit: string, tree: string): Promise<Ending> {
  const { deps, context, mirror, heads, merge } = job;
  const { dispatch, run } = context;
  if (merge.catchUp?.base !== heads.base) {
    const signed = await commitToLand(deps, heads, commit, context);
    await mirror.push(`+${signed}`, checkpointRef(dispatch.id, run.id));
    return { kind: "checked", tree, catchUp: { commit: signed, base: heads.base } };
  }
  await setStatus(job, merge.catchUp.commit, checkedAgain(job), "success");
  await context.confirmCurrent();
  await mirror.push(merge.catchUp.commit, `refs/heads/${assignmentOf(dispatch).target.branch}`);
  return { kind: "caught-up" };
}

async function askHost(job: MergeJob, isUpToDate: boolean): Promise<Ending> {
  const { deps, context, pull, mirror, heads, merge, pass } = job;
  const { dispatch, signal } = context;
  // The webhook of a `stop` may have been lost, and the next sweep would find it too late.
  if (merge.ground === "proven") await context.applyMissedEvents();
  // No host can pin the base, so it is read as late as possible. The host's own queue checks each base itself.
  if (merge.trees.length > 0 && (await mirror.tipOf(heads.baseBranch)) !== heads.base)
    return { kind: "not-yet" };
  const { subject, body } = readCommitMessage(commitMessage(dispatch));
  const request = { head: pass.commit, isUpToDate, title: heads.pullText?.title ?? subject, message: body };
  await context.confirmCurrent();
  const result = await pull.host.merge(pull.repo, pull.number, request, signal);
  return result.kind === "refused"
    ? { kind: "refused", reason: `The code host refused: ${deps.redact(result.reason)}` }
    : result;
}

/** Checks a merge group of the host's own queue, which waits for our status on the group's commit. */
async function checkGroup(
  job: MergeJob,
  { commit, base }: { commit: string; base: string },
): Promise<Ending> {
  const { deps, context, mirror, heads, merge, pass } = job;
  if (await hasLostBase(job)) {
    await setStatus(job, commit, "Its base was changed or rewritten after the pass", "failure");
    return { kind: "refused", reason: BASE_CHANGED };
  }
  await mirror.fetchCommit(commit);
  const tree = await treeOf(mirror, commit);
  const isChecked = merge.trees.includes(tree) || tree === (await treeOf(mirror, pass.commit));
  const failure = isChecked ? null : await checkCandidate(deps, context, { pass, base, commit, tree });
  await context.confirmCurrent();
  const description = failure ? "Did not pass together with what is ahead of it" : checkedAgain(job);
  await setStatus(job, commit, description, failure ? "failure" : "success");
  if (!failure) return { kind: "group-checked", tree };
  if (failure.kind === "refused" || (await mirror.contains(heads.base, base))) return failure;
  // The cause may be a pull request that never lands, and that the worker cannot see.
  const why = "It fails together with the pull requests ahead of it in the code host's own merge queue";
  return { kind: "base-red", commit: heads.base, why };
}

function checkedAgain({ pass, heads }: MergeJob): string {
  return `Passed, ${pass.grade}. Checked again on ${heads.baseBranch}`;
}

/** Names the base's tip, because a host skips a status that it has set before. */
function setStatus(
  { pull, context, heads }: MergeJob,
  commit: string,
  description: string,
  state: "success" | "failure",
): Promise<void> {
  return pull.host.markAudited(
    pull.repo,
    commit,
    `${description} (base ${heads.base.slice(0, 7)})`,
    context.dispatch.issue.url,
    context.signal,
    state,
  );
}

function treeOf(mirror: Mirror, commit: string): Promise<string> {
  return mirror.line(["rev-parse", `${commit}^{tree}`]);
}
