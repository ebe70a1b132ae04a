import { z } from "zod";
import { askGit } from "./git.js";
import { found, page, parseInput, Refusal, type Reply } from "./replies.js";
import { type Call, enter, jsonOf, route, type Route } from "./route.js";

interface Ruleset {
  /** The start of the names of the branches that it covers. */
  branches: string;
  rules: { type: string; parameters?: object }[];
  bypass?: "always" | "never";
}

export interface BranchSettings {
  rulesets: Ruleset[];
  /** Classic protection, by branch, as GraphQL's `RefUpdateRule`. `strict` demands an up-to-date branch. */
  protection: Record<string, Partial<typeof NO_PROTECTION> & { strict?: boolean }>;
  mergeMethods: string[];
}

const NO_PROTECTION = {
  requiresSignatures: false,
  requiresLinearHistory: false,
  requiredStatusCheckContexts: [] as string[],
  requiredApprovingReviewCount: null as number | null,
  requiresConversationResolution: false,
  viewerCanPush: true,
};
const newCommitSchema = z.looseObject({
  tree: z.string(),
  parents: z.array(z.string()),
  message: z.string(),
});

export const commitRoutes: Route[] = [
  route("list-branch-rules", "GET /repos/{owner}/{repo}/rules/branches/{branch}", (call) => {
    enter(call, "metadata", "read");
    const rules = call.world.branchSettings.rulesets.flatMap(({ branches, rules: listed }, id) =>
      call.params.branch?.startsWith(branches) ? listed.map((rule) => ({ ...rule, ruleset_id: id })) : [],
    );
    return page(call.url, rules, (rule) => rule);
  }),

  route("read-ruleset", "GET /repos/{owner}/{repo}/rulesets/{id}", (call) => {
    enter(call, "metadata", "read");
    const { bypass = "never" } = found(call.world.branchSettings.rulesets[Number(call.params.id)]);
    return { status: 200, body: { current_user_can_bypass: bypass } };
  }),

  { ...route("read-protection", "POST /graphql", readProtection), body: /refUpdateRule/ },

  route("create-commit", "POST /repos/{owner}/{repo}/git/commits", createCommit),
];

function readProtection(call: Call): Reply {
  call.credentials.grantFor(call.headers.authorization, "api");
  const { variables } = parseInput(z.object({ variables: z.object({ ref: z.string() }) }), jsonOf(call));
  const rule = call.world.branchSettings.protection[variables.ref.replace("refs/heads/", "")];
  const ref = { refUpdateRule: rule ? { ...NO_PROTECTION, ...rule } : null };
  return { status: 200, body: { data: { repository: { ref } } } };
}

/** The commit carries no real signature. GitHub as its committer stands for one. */
async function createCommit(call: Call): Promise<Reply> {
  const { repo, user } = enter(call, "contents", "write");
  const { tree, parents, message, ...custom } = parseInput(newCommitSchema, jsonOf(call));
  const verified = user.type === "Bot" && Object.keys(custom).length === 0;
  const settings = [
    `user.name=${user.login}`,
    `user.email=${user.id}+${user.login}@users.noreply.${call.url.hostname}`,
    ...(verified ? ["committer.name=GitHub", "committer.email=noreply@github.com"] : []),
  ].flatMap((setting) => ["-c", setting]);
  const details = [...parents.flatMap((parent) => ["-p", parent]), "-m", message];
  const sha = await askGit(repo.path, ...settings, "commit-tree", tree, ...details);
  if (sha === undefined) throw new Refusal(422, "Tree SHA does not exist");
  return { status: 201, body: { sha, verification: { verified } } };
}
