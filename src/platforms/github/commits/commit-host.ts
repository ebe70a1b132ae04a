import { z } from "zod";
import type { GitIdentity } from "../../../git/repository.js";
import type { CommitContent, CommitHost } from "../../commit-host.js";
import { cachedBranchRules } from "../../forge/branch-rules.js";
import { takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { userSchema } from "../names.js";
import { siteOf } from "../permissions.js";
import { readBranchRules } from "./branch-rules.js";

const createdSchema = z.object({ sha: z.hex(), verification: z.object({ verified: z.boolean() }) });

export function createCommitHost(
  contextFor: (signal: AbortSignal) => GitHubContext,
  isApp: boolean,
): CommitHost {
  let identity: GitIdentity | undefined;
  return {
    commitIdentity: async (repo, signal) => (identity ??= await readIdentity(contextFor(signal), repo)),
    branchRules: cachedBranchRules((repo, branch, signal, isNew) =>
      readBranchRules(contextFor(signal).api, repo, branch, isNew),
    ),
    createSignedCommit: isApp
      ? (repo, content, signal) => createSignedCommit(contextFor(signal), repo, content)
      : undefined,
  };
}

/** An App's address holds the id of its bot user, which is not the App's id. Enterprise Server has its own domain. */
async function readIdentity({ api, config, identity }: GitHubContext, repo: string): Promise<GitIdentity> {
  const { login, userId } = await identity();
  const request = { route: "GET /users/{login}", params: { login }, reply: userSchema };
  const id = userId ?? (await api.call(repo, request)).id;
  return { name: login, email: `${id}+${login}@users.noreply.${new URL(siteOf(config.apiUrl)).hostname}` };
}

/** GitHub signs for an App only if the request names no author, committer or signature. */
async function createSignedCommit(
  context: GitHubContext,
  repo: string,
  { tree, parents, message }: CommitContent,
): Promise<string | null> {
  await takeWriteSlot(context);
  const { sha, verification } = await context.api.call(repo, {
    route: "POST /repos/{owner}/{repo}/git/commits",
    params: { tree, parents, message },
    reply: createdSchema,
  });
  return verification.verified ? sha : null;
}
