// GitHub lets an account that may bypass a rule merge without asking for that, so the rules are also checked here.
import { z } from "zod";
import { approvalsRule, type CheckState, unpassedChecks } from "../../forge/merge-facts.js";
import { splitRepo } from "../../forge/names.js";
import type { MergeFacts } from "../../merge-host.js";
import type { GitHubContext } from "../context.js";
import { readCheckStates } from "../pulls/checks.js";
import { readVerdicts } from "../pulls/reviews.js";
import { readQueueEntry } from "./queue.js";
import { type MergeRules, readMergeRules } from "./rules.js";

const UNREAD_CHECKS = "checks that the bot may not read";

const STATE = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    squash: squashMergeAllowed merge: mergeCommitAllowed rebase: rebaseMergeAllowed
    pullRequest(number: $number) {
      id state isDraft headRefOid baseRefName mergeCommit { oid }
      mergeStateStatus reviewDecision isMergeQueueEnabled
      reviewThreads(last: 100) { nodes { isResolved } }
    }
  }
}`;
const pullSchema = z.object({
  id: z.string(),
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  isDraft: z.boolean(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
  mergeStateStatus: z.string(),
  reviewDecision: z.string().nullable(),
  isMergeQueueEnabled: z.boolean(),
  reviewThreads: z.object({ nodes: z.array(z.object({ isResolved: z.boolean() })) }),
});
const stateSchema = z.object({
  repository: z.object({
    squash: z.boolean(),
    merge: z.boolean(),
    rebase: z.boolean(),
    pullRequest: pullSchema,
  }),
});
type QueriedPull = z.infer<typeof pullSchema>;

export interface MergeState {
  facts: MergeFacts;
  pull: QueriedPull;
  /** The required checks that have not passed, our own status included. */
  awaitedChecks: string[];
  /** Undefined if the repo and its rules allow none. */
  method: string | undefined;
}

export async function readMergeState(
  context: GitHubContext,
  repo: string,
  number: number,
): Promise<MergeState> {
  const { api } = context;
  const { repository } = await api.query(repo, STATE, { ...splitRepo(repo), number }, stateSchema);
  const pull = repository.pullRequest;
  const {
    headRefOid: head,
    baseRefName: base,
    mergeStateStatus: status,
    isMergeQueueEnabled: hasQueue,
  } = pull;
  const rules = await readMergeRules(api, repo, base);
  const verdicts = await readVerdicts(context, repo, number);
  const checks = await readChecks(context, repo, pull, rules.checks);
  const awaitedChecks = checks.flatMap(([name, state]) =>
    state !== "passed" && rules.checks.includes(name) ? [name] : [],
  );
  // A squash lands one commit. A rebase comes last, because replaying the commits can give another tree.
  const method = (["squash", "merge", "rebase"] as const).find((one) => repository[one] && rules.allows(one));
  const mustCatchUp =
    !hasQueue && (status === "BEHIND" || (rules.upToDate && (await isBehind(context, repo, pull))));

  const unmetRules = unmetRulesOf(pull, rules, verdicts.approvals.length);
  if (!method && !hasQueue)
    unmetRules.push(`The repo's settings and the rules of ${base} have no merge method in common.`);
  // GitHub's queue applies the rules itself.
  const isExplained = hasQueue || pull.isDraft || mustCatchUp || unmetRules.length + awaitedChecks.length > 0;
  if (status === "BLOCKED" && !isExplained)
    unmetRules.push(`GitHub says that a rule of ${base} blocks the merge.`);

  const hostQueue = hasQueue ? await readQueueEntry(context, repo, number) : null;
  const facts = {
    head,
    ...verdicts,
    draft: pull.isDraft,
    checks: unpassedChecks(checks),
    mustCatchUp,
    unmetRules,
    hostQueue,
  };
  return { facts, pull, awaitedChecks, method };
}

/** A required check that has not reported is pending. If some checks cannot be read, GitHub's summary stands for them. */
async function readChecks(
  context: GitHubContext,
  repo: string,
  { headRefOid: head, mergeStateStatus: status }: QueriedPull,
  required: string[],
): Promise<[string, CheckState][]> {
  const { checks, isComplete } = await readCheckStates(context, repo, head);
  if (!isComplete && ["CLEAN", "HAS_HOOKS", "BEHIND"].includes(status)) return checks;
  const unseen = required.filter((name) => !checks.some(([reported]) => reported === name));
  if (!isComplete) unseen.push(UNREAD_CHECKS);
  return [...checks, ...unseen.map((name): [string, CheckState] => [name, "pending"])];
}

function unmetRulesOf(pull: QueriedPull, rules: MergeRules, approvals: number): string[] {
  const { baseRefName: base, reviewDecision: decision, reviewThreads: threads } = pull;
  const unmet = rules.unenforced.map(
    (type) =>
      `${base} has the rule "${type}", which the bot cannot check and may be able to bypass. Take the bot off that ruleset's bypass list.`,
  );
  if (decision === "CHANGES_REQUESTED") unmet.push("A reviewer has requested changes.");
  else if (decision !== "APPROVED" && approvals < rules.approvals)
    unmet.push(approvalsRule(base, rules.approvals));
  else if (decision === "REVIEW_REQUIRED")
    unmet.push(`${base} requires a further review, such as a code owner's.`);
  if (rules.resolvedThreads && threads.nodes.some(({ isResolved }) => !isResolved))
    unmet.push(`${base} requires every review thread to be resolved.`);
  return unmet;
}

async function isBehind({ api }: GitHubContext, repo: string, pull: QueriedPull): Promise<boolean> {
  const route = "GET /repos/{owner}/{repo}/compare/{base}...{head}";
  const params = { base: pull.baseRefName, head: pull.headRefOid, per_page: 1 };
  return (await api.call(repo, { route, params, reply: z.object({ behind_by: z.number() }) })).behind_by > 0;
}
