import { z } from "zod";
import type { GitIdentity } from "../../../git/repository.js";
import type { CodeHost } from "../../code-host.js";
import type { BranchRules } from "../../commit-host.js";
import { cachedBranchRules } from "../../forge/branch-rules.js";
import { cachedLookup } from "../../forge/cached-lookup.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { ensurePull } from "./ensure.js";
import { readPull } from "./read.js";
import { requestReviews } from "./reviewers.js";
import { readReviews } from "./reviews.js";
import { failedChecks, markAudited } from "./statuses.js";

const LOCATION_TTL_MS = 10 * 60_000;

const repoSchema = z.object({
  full_name: z.string(),
  html_url: z.string(),
  default_branch: z.string(),
  /** False for a repo that is hidden only by its owner's visibility. */
  private: z.boolean(),
});
const branchSchema = z.object({
  protected: z.boolean(),
  user_can_push: z.boolean(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});

export function createGiteaHost(contextFor: (signal: AbortSignal) => GiteaContext): CodeHost {
  // Several callers may wait for one lookup, so none of their signals stops it.
  const locate = cachedLookup(
    (repo) => readRepo(contextFor(new AbortController().signal), repo),
    LOCATION_TTL_MS,
  );
  let identity: GitIdentity | undefined;
  return {
    platform: "gitea",
    isPrivate: async (repo, signal) => (await readRepo(contextFor(signal), repo)).private,
    async locate(repo, signal) {
      const { full_name: name, html_url: webUrl } = await locate(repo.toLowerCase(), signal);
      // Gitea's own `clone_url` has its public address, which may not be the one that this machine can reach.
      return { cloneUrl: `${contextFor(signal).config.url}/${name}.git`, webUrl };
    },
    defaultBranch: async (repo, signal) =>
      (await locate(repo.toLowerCase(), signal, { fresh: true })).default_branch,
    gitAuthorization: async (_repo, signal) =>
      `Basic ${Buffer.from(`x-access-token:${contextFor(signal).config.token}`).toString("base64")}`,
    commitIdentity: async (_repo, signal) => (identity ??= await readIdentity(contextFor(signal))),
    branchRules: cachedBranchRules((repo, branch, signal, isNew) =>
      readBranchRules(contextFor(signal), repo, branch, isNew),
    ),
    ensurePullRequest: (repo, draft, signal) => ensurePull(contextFor(signal), repo, draft),
    readPullRequest: (repo, number, signal) => readPull(contextFor(signal), repo, number),
    readReviews: (repo, number, signal) => readReviews(contextFor(signal), { repo, number }),
    conversationOf({ repo, number, url }) {
      const identifier = `${repo}#${number}`;
      return { tracker: "gitea", id: identifier, identifier, title: "", url };
    },
    requestReviews: (repo, number, id, reviewers, signal) =>
      requestReviews(contextFor(signal), { repo, number }, id, reviewers),
    failedChecks: (repo, ref, signal) => failedChecks(contextFor(signal), repo, ref),
    markAudited: (repo, commit, description, url, signal, state = "success", isNew = false) =>
      markAudited(contextFor(signal), { repo, commit, description, url, state }, isNew),
  };
}

function readRepo({ api }: GiteaContext, repo: string): Promise<z.infer<typeof repoSchema>> {
  return api.call(repoSchema, ({ repos }) => repos.repoGet(...ownerAndRepo(repo)));
}

async function readIdentity({ api }: GiteaContext): Promise<GitIdentity> {
  const reply = z.object({ login: z.string(), email: z.string() });
  const { login, email } = await api.call(reply, ({ user }) => user.userGetCurrent());
  return { name: login, email };
}

/** Only an admin may read the protection rules. An existing branch shows everyone a part of the rule that covers it. */
async function readBranchRules(
  { api }: GiteaContext,
  repo: string,
  name: string,
  isNew: boolean,
): Promise<BranchRules> {
  const read = (): Promise<z.infer<typeof branchSchema>> =>
    api.call(branchSchema, ({ repos }) =>
      repos.repoGetBranch(...ownerAndRepo(repo), encodeURIComponent(name)),
    );
  const branch = isNew ? null : await nullOnStatus([404], read());
  if (!branch) return { rules: [], requiredChecks: [], unread: ["protection of new branches"] };
  if (!branch.protected) return { rules: [], requiredChecks: [], unread: [] };
  return {
    rules: branch.user_can_push ? [] : [{ kind: "no-pushes", binding: true }],
    requiredChecks: (branch.enable_status_check && branch.status_check_contexts) || [],
    unread: ["rule on signed commits"],
  };
}
