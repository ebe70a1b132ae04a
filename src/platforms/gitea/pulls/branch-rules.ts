// Only an admin may read the protection rules. An existing branch shows everyone a part of the rule that covers it.
import { z } from "zod";
import type { BranchRules } from "../../commit-host.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";

const branchSchema = z.object({
  protected: z.boolean(),
  user_can_push: z.boolean(),
  user_can_merge: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  /** Each is a glob. */
  status_check_contexts: z.array(z.string()).nullable(),
});

export function fetchBranch(
  { api }: GiteaContext,
  repo: string,
  name: string,
): Promise<z.infer<typeof branchSchema>> {
  return api.call(branchSchema, ({ repos }) =>
    repos.repoGetBranch(...ownerAndRepo(repo), encodeURIComponent(name)),
  );
}

export async function readBranchRules(
  context: GiteaContext,
  repo: string,
  name: string,
  isNew: boolean,
): Promise<BranchRules> {
  const branch = isNew ? null : await nullOnStatus([404], fetchBranch(context, repo, name));
  if (!branch) return { rules: [], requiredChecks: [], unread: ["protection of new branches"] };
  if (!branch.protected) return { rules: [], requiredChecks: [], unread: [] };
  return {
    rules: branch.user_can_push ? [] : [{ kind: "no-pushes", binding: true }],
    requiredChecks: (branch.enable_status_check && branch.status_check_contexts) || [],
    unread: ["rule on signed commits"],
  };
}
