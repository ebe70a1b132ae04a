import { z } from "zod";
import type { CodeHost, HostedRepo } from "../../code-host.js";
import type { CommitHost } from "../../commit-host.js";
import { cachedLookup } from "../../forge/cached-lookup.js";
import { clip, sameName, splitRepo, STATUS_CONTEXT } from "../../forge/names.js";
import type { GitHubApi } from "../api/client.js";
import { createOnce } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { readMergeState } from "../merging/facts.js";
import { mergePull } from "../merging/merge.js";
import { dequeue } from "../merging/queue.js";
import { repoAt } from "../names.js";
import { failedChecks } from "./checks.js";
import { ensurePull } from "./ensure.js";
import { issuesClosedBy, listOpenPulls, readPull } from "./read.js";
import { requestReviews } from "./reviewers.js";
import { readReviews } from "./reviews.js";

const LOCATION_TTL_MS = 10 * 60_000;
const LONGEST_STATUS_DESCRIPTION = 140;

const repoSchema = z.object({ clone_url: z.string(), html_url: z.string(), default_branch: z.string() });
const statusSchema = z.object({
  context: z.string(),
  state: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

/** `sharedApi` has no signal, because several callers may wait for one of its requests. */
export function createCodeHost(
  contextFor: (signal: AbortSignal) => GitHubContext,
  sharedApi: GitHubApi,
): Omit<CodeHost, "isPrivate" | keyof CommitHost> {
  const locate = cachedLookup<HostedRepo & { defaultBranch: string }>(async (repo) => {
    const found = await sharedApi.call(repo, { route: "GET /repos/{owner}/{repo}", reply: repoSchema });
    return { cloneUrl: found.clone_url, webUrl: found.html_url, defaultBranch: found.default_branch };
  }, LOCATION_TTL_MS);
  return {
    async locate(repo, signal) {
      const { cloneUrl, webUrl } = await locate(repo.toLowerCase(), signal);
      return { cloneUrl, webUrl };
    },
    defaultBranch: async (repo, signal) =>
      (await locate(repo.toLowerCase(), signal, { fresh: true })).defaultBranch,
    async gitAuthorization(repo, signal) {
      const { token } = await contextFor(signal).auth.credentialFor(repo, signal);
      return `Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`;
    },
    async ensurePullRequest(repo, draft, signal) {
      // A branch's pull request is found by the name of the repo's owner, which a transfer changes.
      const current = repoAt((await locate(repo.toLowerCase(), signal)).webUrl);
      const isTransferred = !sameName(splitRepo(repo).owner, splitRepo(current).owner);
      return ensurePull(contextFor(signal), isTransferred ? current : repo, draft);
    },
    readPullRequest: (repo, number, signal) => readPull(contextFor(signal), repo, number),
    listOpenPulls: (repo, signal) => listOpenPulls(contextFor(signal), repo),
    issuesClosedBy: (repo, number, signal) => issuesClosedBy(contextFor(signal), repo, number),
    readMergeFacts: async (repo, number, signal) =>
      (await readMergeState(contextFor(signal), repo, number)).facts,
    merge: (repo, number, request, signal) => mergePull(contextFor(signal), repo, number, request),
    leaveHostQueue: (repo, number, signal) => dequeue(contextFor(signal), repo, number),
    readReviews: (repo, number, signal) => readReviews(contextFor(signal), repo, number),
    platform: "github",
    conversationOf({ repo, number, url }) {
      const identifier = `${repo}#${number}`;
      return { tracker: "github", id: identifier, identifier, title: "", url };
    },
    requestReviews: (repo, number, id, reviewers, signal) =>
      requestReviews(contextFor(signal), { repo, number }, id, reviewers),
    failedChecks: (repo, ref, signal) => failedChecks(contextFor(signal), repo, ref),
    markAudited: (repo, commit, description, url, signal, state = "success", isNew = false) =>
      markAudited(contextFor(signal), { repo, commit, description, url, state }, isNew),
  };
}

function markAudited(
  context: GitHubContext,
  audit: Record<"repo" | "commit" | "description" | "url" | "state", string>,
  isNew: boolean,
): Promise<void> {
  const { repo, commit, description, url, state } = audit;
  const { api } = context;
  const status = {
    context: STATUS_CONTEXT,
    state,
    // GitHub refuses a description with a 4-byte character, such as an emoji in a quoted file name.
    description: clip(description.replace(/[\u{10000}-\u{10FFFF}]/gu, "?"), LONGEST_STATUS_DESCRIPTION),
    target_url: url || undefined,
  };

  async function exists(): Promise<boolean> {
    if (isNew) return false;
    const route = "GET /repos/{owner}/{repo}/commits/{commit}/statuses";
    const newestFirst = await api.list(repo, { route, params: { commit }, reply: statusSchema });
    const latest = newestFirst.find((other) => other.context === STATUS_CONTEXT);
    return (
      latest?.state === status.state &&
      latest.description === status.description &&
      (latest.target_url ?? "") === url
    );
  }

  function create(): Promise<unknown> {
    const route = "POST /repos/{owner}/{repo}/statuses/{commit}";
    return api.call(repo, { route, params: { commit, ...status }, reply: statusSchema });
  }

  const key = `github:audited:${repo.toLowerCase()}:${commit}:${url}:${state}:${status.description}`;
  return createOnce(context, key, { exists, create });
}
