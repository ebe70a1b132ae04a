import { z } from "zod";
import type { BranchRule, BranchRules } from "../../commit-host.js";
import { splitRepo } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GitHubApi } from "../api/client.js";
import { QueryRefusedError } from "../api/errors.js";

const KINDS: Record<string, BranchRule["kind"]> = {
  required_signatures: "signatures",
  creation: "no-creation",
  update: "no-pushes",
  pull_request: "no-pushes",
  required_status_checks: "no-pushes",
  required_linear_history: "linear-history",
  branch_name_pattern: "branch-name",
  commit_author_email_pattern: "address",
  committer_email_pattern: "address",
  commit_message_pattern: "message",
};

const ruleSchema = z.object({ type: z.string(), ruleset_id: z.number(), parameters: z.unknown().optional() });
const patternSchema = z.object({
  operator: z.enum(["starts_with", "ends_with", "contains", "regex"]),
  pattern: z.string(),
  negate: z.boolean().default(false),
});
const checksSchema = z.object({ required_status_checks: z.array(z.object({ context: z.string() })) });
const rulesetSchema = z.object({ current_user_can_bypass: z.string().optional() });

// The REST routes for classic protection need the Administration permission. This field does not.
const PROTECTION = `query ($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) { ref(qualifiedName: $ref) {
    refUpdateRule {
      requiresSignatures requiresLinearHistory requiredStatusCheckContexts viewerCanPush
      requiredApprovingReviewCount requiresConversationResolution
    }
  } }
}`;
const updateRuleSchema = z.object({
  requiresSignatures: z.boolean(),
  requiresLinearHistory: z.boolean(),
  requiredStatusCheckContexts: z.array(z.string().nullable()).nullable(),
  viewerCanPush: z.boolean(),
  requiredApprovingReviewCount: z.number().nullable(),
  requiresConversationResolution: z.boolean(),
});
const protectionSchema = z.object({
  repository: z
    .object({ ref: z.object({ refUpdateRule: updateRuleSchema.nullable() }).nullable() })
    .nullable(),
});

/** Classic protection shows only on a branch that exists. */
export async function readBranchRules(
  api: GitHubApi,
  repo: string,
  branch: string,
  isNew: boolean,
): Promise<BranchRules> {
  const parts = [
    await readRulesets(api, repo, branch),
    ...(isNew ? [] : [await readProtection(api, repo, branch)]),
  ];
  return {
    rules: parts.flatMap(({ rules = [] }) => rules),
    requiredChecks: parts.flatMap(({ requiredChecks = [] }) => requiredChecks),
    unread: parts.flatMap(({ unread = [] }) => unread),
  };
}

/** Null for a private repo on a free plan (403) and on an older Enterprise Server (404), which have no rulesets. */
export function listRules(
  api: GitHubApi,
  repo: string,
  branch: string,
): Promise<z.infer<typeof ruleSchema>[] | null> {
  const route = "GET /repos/{owner}/{repo}/rules/branches/{branch}";
  return nullOnStatus([403, 404], api.list(repo, { route, params: { branch }, reply: ruleSchema }));
}

async function readRulesets(api: GitHubApi, repo: string, branch: string): Promise<Partial<BranchRules>> {
  const listed = await listRules(api, repo, branch);
  if (!listed) return { unread: ["rulesets"] };
  const rules: BranchRule[] = [];
  const bypasses = new Map<number, string>();
  for (const { type, ruleset_id: id, parameters } of listed) {
    const kind = KINDS[type];
    if (!kind) continue;
    const bypass = bypasses.get(id) ?? (await readBypass(api, repo, id));
    bypasses.set(id, bypass);
    // An exempt bot still signs, since the person who merges may not be exempt.
    if ((bypass === "always" || bypass === "exempt") && kind !== "signatures") continue;
    const binding = bypass === "never" || bypass === "pull_requests_only";
    if (kind === "branch-name" || kind === "address" || kind === "message") {
      const pattern = patternSchema.safeParse(parameters).data;
      if (pattern) rules.push({ kind, binding, ...pattern });
    } else rules.push({ kind, binding });
  }
  const checks = listed.flatMap(
    ({ parameters }) => checksSchema.safeParse(parameters).data?.required_status_checks ?? [],
  );
  return { rules, requiredChecks: checks.map(({ context }) => context) };
}

/** A branch's list of rules includes those that the caller may bypass. */
export async function readBypass(api: GitHubApi, repo: string, id: number): Promise<string> {
  const request = { route: "GET /repos/{owner}/{repo}/rulesets/{id}", params: { id }, reply: rulesetSchema };
  return (await nullOnStatus([403, 404], api.call(repo, request)))?.current_user_can_bypass ?? "unknown";
}

/** A branch's classic protection. Null if it has none, and undefined if the credential cannot read it. */
export async function readUpdateRule(
  api: GitHubApi,
  repo: string,
  branch: string,
): Promise<z.infer<typeof updateRuleSchema> | null | undefined> {
  const variables = { ...splitRepo(repo), ref: `refs/heads/${branch}` };
  const reply = await nullOnStatus(
    [403, 404],
    api.query(repo, PROTECTION, variables, protectionSchema),
  ).catch((error: unknown) => {
    if (error instanceof QueryRefusedError) return null;
    throw error;
  });
  return reply ? (reply.repository?.ref?.refUpdateRule ?? null) : undefined;
}

async function readProtection(api: GitHubApi, repo: string, branch: string): Promise<Partial<BranchRules>> {
  const rule = await readUpdateRule(api, repo, branch);
  if (rule === undefined) return { unread: ["branch protection"] };
  if (!rule) return {};
  const kinds = [
    rule.requiresSignatures && ("signatures" as const),
    rule.requiresLinearHistory && ("linear-history" as const),
    !rule.viewerCanPush && ("no-pushes" as const),
  ];
  return {
    rules: kinds.filter((kind) => kind !== false).map((kind) => ({ kind, binding: false })),
    requiredChecks: rule.requiredStatusCheckContexts?.filter((name) => name !== null),
  };
}
