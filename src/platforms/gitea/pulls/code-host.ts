import { z } from "zod";
import type { GitIdentity } from "../../../git/repository.js";
import type { CodeHost } from "../../code-host.js";
import { cachedBranchRules } from "../../forge/branch-rules.js";
import { cachedLookup } from "../../forge/cached-lookup.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { readBranchRules } from "./branch-rules.js";
import { issuesClosedBy } from "./closed-issues.js";
import { ensurePull } from "./ensure.js";
import { readMergeFacts } from "./merge-facts.js";
import { mergePull } from "./merge.js";
import { listOpenPulls, readPull } from "./read.js";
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
    listOpenPulls: (repo, signal) => listOpenPulls(contextFor(signal), repo),
    issuesClosedBy: (repo, number, signal) => issuesClosedBy(contextFor(signal), repo, number),
    readMergeFacts: (repo, number, signal) => readMergeFacts(contextFor(signal), repo, number),
    merge: (repo, number, request, signal) => mergePull(contextFor(signal), repo, number, request),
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
