import { z } from "zod";
import type { GitHubApi } from "../api/client.js";
import { listRules, readBypass, readUpdateRule } from "../commits/branch-rules.js";

/** The kinds of rule that are checked here, or that a merge cannot break. */
const UNDERSTOOD = [
  "pull_request",
  "required_status_checks",
  "required_linear_history",
  "merge_queue",
  "creation",
  "deletion",
  "non_fast_forward",
  "branch_name_pattern",
  "copilot_code_review",
];

const parametersSchema = z
  .object({
    required_status_checks: z.array(z.object({ context: z.string() })),
    strict_required_status_checks_policy: z.boolean(),
    required_approving_review_count: z.number(),
    required_review_thread_resolution: z.boolean(),
    allowed_merge_methods: z.array(z.string()),
  })
  .partial()
  .default({});

/** What a base's rulesets and classic protection together demand of a merge, whoever may bypass them. */
export interface MergeRules {
  checks: string[];
  approvals: number;
  /** Classic protection does not show this. */
  upToDate: boolean;
  resolvedThreads: boolean;
  allows(this: void, method: string): boolean;
  /** The kinds of rule that cannot be checked here, and that GitHub may not enforce on the bot. */
  unenforced: string[];
}

export async function readMergeRules(api: GitHubApi, repo: string, base: string): Promise<MergeRules> {
  const listed = (await listRules(api, repo, base)) ?? [];
  const classic = await readUpdateRule(api, repo, base);
  const all = listed.map(({ parameters }) => parametersSchema.parse(parameters ?? undefined));
  const isLinear =
    classic?.requiresLinearHistory || listed.some(({ type }) => type === "required_linear_history");

  const unenforced: string[] = [];
  for (const { type, ruleset_id: id } of listed)
    if (!UNDERSTOOD.includes(type) && (await readBypass(api, repo, id)) !== "never") unenforced.push(type);

  return {
    checks: [
      ...all.flatMap((rule) => rule.required_status_checks ?? []).map(({ context }) => context),
      ...(classic?.requiredStatusCheckContexts ?? []).filter((name) => name !== null),
    ],
    approvals: Math.max(
      classic?.requiredApprovingReviewCount ?? 0,
      ...all.map((rule) => rule.required_approving_review_count ?? 0),
    ),
    // The setting has no effect unless its rule requires a check.
    upToDate: all.some(
      (rule) => rule.strict_required_status_checks_policy && rule.required_status_checks?.length,
    ),
    resolvedThreads:
      classic?.requiresConversationResolution || all.some((rule) => rule.required_review_thread_resolution),
    allows: (method) =>
      !(isLinear && method === "merge") &&
      all.every((rule) => rule.allowed_merge_methods?.includes(method) ?? true),
    unenforced,
  };
}
