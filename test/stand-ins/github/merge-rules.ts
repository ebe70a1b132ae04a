import { z } from "zod";
import { askGit } from "./git.js";
import type { PullRequest, Repo, World } from "./world.js";

const parametersSchema = z.object({
  required_status_checks: z.array(z.object({ context: z.string() })).default([]),
  strict_required_status_checks_policy: z.boolean().default(false),
  required_approving_review_count: z.number().default(0),
  required_review_thread_resolution: z.boolean().default(false),
  allowed_merge_methods: z.array(z.string()).optional(),
  merge_method: z.string().default("MERGE"),
});

/** The rules that GitHub applies to the service's account. Those of a ruleset that it may bypass do not hold it back. */
export function rulesFor({ branchSettings: settings }: World, { base }: PullRequest) {
  const covering = settings.rulesets.filter(({ branches }) => base.ref.startsWith(branches));
  const binding = covering.filter(({ bypass }) => bypass !== "always").flatMap(({ rules }) => rules);
  const all = binding.map(({ parameters = {} }) => parametersSchema.parse(parameters));
  const classic = settings.protection[base.ref] ?? {};
  const queue = covering.flatMap(({ rules }) => rules).find(({ type }) => type === "merge_queue");
  const isLinear =
    classic.requiresLinearHistory || binding.some(({ type }) => type === "required_linear_history");
  return {
    checks: [
      ...(classic.requiredStatusCheckContexts ?? []),
      ...all.flatMap((rule) => rule.required_status_checks.map(({ context }) => context)),
    ],
    approvals: Math.max(
      classic.requiredApprovingReviewCount ?? 0,
      ...all.map((rule) => rule.required_approving_review_count),
    ),
    isStrict:
      classic.strict ||
      all.some((rule) => rule.strict_required_status_checks_policy && rule.required_status_checks.length > 0),
    resolvedThreads:
      classic.requiresConversationResolution || all.some((rule) => rule.required_review_thread_resolution),
    isLocked: binding.some(({ type }) => type === "update"),
    methods: settings.mergeMethods.filter(
      (method) =>
        !(isLinear && method === "merge") &&
        all.every((rule) => rule.allowed_merge_methods?.includes(method) ?? true),
    ),
    /** The method of the base's merge queue, if it has one. */
    queueMethod: queue && parametersSchema.parse(queue.parameters ?? {}).merge_method.toLowerCase(),
  };
}

/** The newest result under each name. */
export function checksOn(repo: Repo, commit: string): Map<string, "passed" | "failed" | "pending"> {
  const results = [
    ...repo.statuses.map((status) => ({ ...status, name: status.context, result: status.state })),
    ...repo.checkRuns.map((run) => ({ ...run, result: run.conclusion ?? "pending" })),
  ];
  return new Map(
    results
      .filter((one) => one.commit === commit)
      .map(({ name, result }) => {
        if (result === "pending") return [name, result];
        return [name, ["success", "neutral", "skipped"].includes(result) ? "passed" : "failed"];
      }),
  );
}

export async function behindBy(repo: Repo, base: string, head: string): Promise<number> {
  return Number(await askGit(repo.path, "rev-list", "--count", `${head}..${base}`));
}

/** GraphQL's `reviewDecision`, which is null unless reviews are required. */
export function reviewDecision(world: World, pull: PullRequest): string | null {
  const { approvals } = rulesFor(world, pull);
  if (approvals === 0) return null;
  const counted = pull.reviews.filter(
    ({ author, state }) =>
      state !== "COMMENTED" && author !== pull.author && !["read", "triage"].includes(author.role),
  );
  const latest = [...new Map(counted.map(({ author, state }) => [author, state])).values()];
  if (latest.includes("CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  return latest.filter((state) => state === "APPROVED").length < approvals ? "REVIEW_REQUIRED" : "APPROVED";
}

/** The `mergeStateStatus` of a pull request without conflicts, and the words with which a merge would be refused. */
export async function judge(world: World, pull: PullRequest): Promise<{ status: string; refusal?: string }> {
  const { repo, head, base } = pull;
  const rules = rulesFor(world, pull);
  const checks = checksOn(repo, head.sha);
  const blocked = (refusal: string) => ({ status: "BLOCKED", refusal });
  if (pull.draft) return blocked("Pull Request is still a draft");
  if (rules.isStrict && !rules.queueMethod && (await behindBy(repo, base.sha, head.sha)) > 0)
    return { status: "BEHIND", refusal: `Required status check "${rules.checks[0]}" is expected.` };
  const awaited = rules.checks.find((name) => checks.get(name) !== "passed");
  if (awaited) return blocked(`Required status check "${awaited}" is expected.`);
  if ((reviewDecision(world, pull) ?? "APPROVED") !== "APPROVED")
    return blocked(
      `At least ${rules.approvals} approving review is required by reviewers with write access.`,
    );
  if (rules.resolvedThreads && pull.reviews.some(({ comments }) => comments.length > 0))
    return blocked("All comments must be resolved.");
  if (rules.isLocked) return blocked("Cannot update this protected ref.");
  return { status: [...checks.values()].every((state) => state === "passed") ? "CLEAN" : "UNSTABLE" };
}
