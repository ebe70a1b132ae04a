import { z } from "zod";
import { RejectedError } from "../../forge/rejections.js";
import type { MergeRequest, MergeResult } from "../../merge-host.js";
import { ConflictError, QueryRefusedError } from "../api/errors.js";
import type { GitHubContext } from "../context.js";
import { type MergeState, readMergeState } from "./facts.js";
import { enqueue } from "./queue.js";

const TEMPORARY = /branch was modified|already in progress/i;

export async function mergePull(
  context: GitHubContext,
  repo: string,
  number: number,
  request: MergeRequest,
): Promise<MergeResult> {
  const state = await readMergeState(context, repo, number);
  const known = resultWithoutMerging(state, request);
  if (known) return known;
  const { head, title, message } = request;
  try {
    if (state.facts.hostQueue) {
      await enqueue(context, repo, state.pull.id, head);
      return { kind: "handed-over" };
    }
    const { sha } = await context.api.call(repo, {
      route: "PUT /repos/{owner}/{repo}/pulls/{number}/merge",
      params: { number, sha: head, merge_method: state.method, commit_title: title, commit_message: message },
      reply: z.object({ sha: z.string() }),
    });
    return { kind: "merged", commit: sha };
  } catch (error) {
    if (!(
      error instanceof RejectedError ||
      error instanceof ConflictError ||
      error instanceof QueryRefusedError
    ))
      throw error;
    // GitHub uses the same words for several causes, so the pull request's state is the better guide.
    const result = resultWithoutMerging(await readMergeState(context, repo, number), request);
    if (result) return result;
    const isTemporary = error instanceof ConflictError || TEMPORARY.test(error.message);
    return isTemporary ? { kind: "not-yet" } : { kind: "refused", reason: error.message };
  }
}

/** Null if GitHub may be asked to merge. */
function resultWithoutMerging(
  { facts, pull, awaitedChecks }: MergeState,
  { head }: MergeRequest,
): MergeResult | null {
  if (pull.state === "MERGED")
    return pull.mergeCommit ? { kind: "merged", commit: pull.mergeCommit.oid } : { kind: "not-yet" };
  if (pull.state === "CLOSED") return { kind: "refused", reason: "The pull request is closed." };
  if (facts.head !== head) return { kind: "not-yet" };
  if (facts.hostQueue?.entered) return { kind: "handed-over" };
  if (facts.draft) return { kind: "refused", reason: "The pull request is a draft." };
  if (["UNKNOWN", "DIRTY"].includes(pull.mergeStateStatus)) return { kind: "not-yet" };
  if (facts.mustCatchUp) return { kind: "must-catch-up" };
  const unmet = [
    ...facts.unmetRules,
    ...awaitedChecks.map((name) => `The required check "${name}" has not passed.`),
  ];
  return unmet.length > 0 ? { kind: "refused", reason: unmet.join(" ") } : null;
}
