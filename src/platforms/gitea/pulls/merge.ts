import { z } from "zod";
import { OutageError } from "../../../common/errors.js";
import type { PullRequestFacts } from "../../code-host.js";
import { RejectedError } from "../../forge/rejections.js";
import type { MergeRequest, MergeResult } from "../../merge-host.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { factsOf, fetchPull } from "./read.js";

/** Best first. Only a fast-forward fails if the base has moved, and a squash lands one commit. */
const METHODS = [
  ["fast-forward-only", "allow_fast_forward_only_merge"],
  ["squash", "allow_squash_merge"],
  ["merge", "allow_merge_commits"],
  ["rebase", "allow_rebase"],
  ["rebase-merge", "allow_rebase_explicit"],
] as const;
const CONFLICT = 409;

export async function mergePull(
  context: GiteaContext,
  repo: string,
  number: number,
  { head, isUpToDate, title, message }: MergeRequest,
): Promise<MergeResult> {
  const { api } = context;
  const readResult = async (): Promise<MergeResult | null> =>
    resultWithoutMerging(factsOf(await fetchPull(context, repo, number), false), head);
  const known = await readResult();
  if (known) return known;

  const settings = await api.call(z.record(z.string(), z.unknown()), ({ repos }) =>
    repos.repoGet(...ownerAndRepo(repo)),
  );
  const allowed = METHODS.flatMap(([name, setting]) => (settings[setting] === true ? [name] : []));
  if (allowed.length === 0) return { kind: "refused", reason: "The repo's settings allow no merge method." };
  const method = allowed.find((name) => isUpToDate || name !== "fast-forward-only");
  if (!method) return { kind: "must-catch-up" };

  const options = { Do: method, head_commit_id: head, MergeTitleField: title, MergeMessageField: message };
  try {
    await api.call(z.unknown(), ({ repos }) =>
      repos.repoMergePullRequest(...ownerAndRepo(repo), number, options),
    );
  } catch (error) {
    if (error instanceof RejectedError) return (await readResult()) ?? resultOfRejection(error);
    // A fast-forward onto a base that has moved gets a 500 with no message.
    if (method !== "fast-forward-only" || !(error instanceof OutageError)) throw error;
    const { base, merge_base: mergeBase } = await fetchPull(context, repo, number);
    if (mergeBase === base.sha) throw error;
  }
  // A success has no body, so the commit is read from the pull request.
  return (await readResult()) ?? { kind: "not-yet" };
}

/** Null if Gitea may be asked to merge. */
function resultWithoutMerging(pull: PullRequestFacts, head: string): MergeResult | null {
  if (pull.mergeCommit) return { kind: "merged", commit: pull.mergeCommit };
  if (pull.state !== "open") return { kind: "refused", reason: "The pull request is closed." };
  return pull.head === head ? null : { kind: "not-yet" };
}

/** Gitea says "try again later" while it looks for conflicts, and also once it has found one. */
function resultOfRejection({ status, message }: RejectedError): MergeResult {
  if (/behind the base branch/i.test(message)) return { kind: "must-catch-up" };
  if (/try again later/i.test(message)) return { kind: "not-yet" };
  // A 409 means that one of the branches has moved, unless a hook rejected the push.
  return status === CONFLICT && !/rejected/i.test(message)
    ? { kind: "not-yet" }
    : { kind: "refused", reason: message };
}
