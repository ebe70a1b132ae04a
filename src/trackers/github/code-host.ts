import { z } from "zod";
import type { CodeHost, HostedRepo, PullRequestDraft, PullRequestFacts } from "../code-host.js";
import type { Context } from "./context.js";
import { createOnce, takeWriteSlot } from "./create-once.js";
import { Refusal } from "./failures.js";
import { LookupCache } from "./lookup-cache.js";
import { splitRepo } from "./names.js";

const LOCATION_MEMORY_MS = 10 * 60_000;
const STATUS_CONTEXT = "countersign/audit";
const LONGEST_TITLE = 256;
const LONGEST_STATUS_DESCRIPTION = 140;

const repoSchema = z.object({ clone_url: z.string(), html_url: z.string() });
const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  body: z.string().nullable(),
  head: z.object({ ref: z.string() }),
});
const pullStateSchema = z.object({
  state: z.enum(["open", "closed"]),
  merged: z.boolean(),
  mergeable: z.boolean().nullable(),
  head: z.object({ sha: z.string() }),
});
const statusSchema = z.object({
  context: z.string(),
  state: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

export function createCodeHost(context: Context): CodeHost {
  const locations = new LookupCache<HostedRepo>(async (repo) => {
    const found = await context.api.call(repo, { route: "GET /repos/{owner}/{repo}", reply: repoSchema });
    return {
      value: { cloneUrl: found.clone_url, webUrl: found.html_url },
      goodUntil: Date.now() + LOCATION_MEMORY_MS,
    };
  });
  return {
    locate: (repo, signal) => locations.get(repo.toLowerCase(), signal),
    async gitAuthorization(repo, signal) {
      const { token } = await context.auth.credentialFor(repo, signal);
      return `Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`;
    },
    ensurePullRequest: async (repo, draft, signal) =>
      (await updateOpenPull(context, repo, draft, signal)) ?? openPull(context, repo, draft, signal),
    readPullRequest: (repo, number, signal) => readPull(context, repo, number, signal),
    markAudited: (repo, commit, description, url, signal) =>
      markAudited(context, { repo, commit, description, url }, signal),
  };
}

async function readPull(
  { api }: Context,
  repo: string,
  number: number,
  signal: AbortSignal,
): Promise<PullRequestFacts> {
  const route = "GET /repos/{owner}/{repo}/pulls/{number}";
  const pull = await api.call(repo, { route, params: { number }, reply: pullStateSchema }, signal);
  return {
    state: pull.merged ? "merged" : pull.state,
    head: pull.head.sha,
    conflicted: pull.mergeable === false,
  };
}

/** Returns its URL, or `null` if the branch has no open pull request. */
async function updateOpenPull(
  { api }: Context,
  repo: string,
  { branch, body }: PullRequestDraft,
  signal: AbortSignal,
): Promise<string | null> {
  const params = { state: "open", head: `${splitRepo(repo).owner}:${branch}` };
  const pulls = await api.list(
    repo,
    { route: "GET /repos/{owner}/{repo}/pulls", params, reply: pullSchema },
    signal,
  );
  const pull = pulls.find(({ head }) => head.ref === branch);
  if (!pull) return null;
  if ((pull.body ?? "") !== body) {
    const route = "PATCH /repos/{owner}/{repo}/pulls/{number}";
    await api.call(repo, { route, params: { number: pull.number, body }, reply: pullSchema }, signal);
  }
  return pull.html_url;
}

async function openPull(
  context: Context,
  repo: string,
  draft: PullRequestDraft,
  signal: AbortSignal,
): Promise<string> {
  const params = {
    head: draft.branch,
    base: draft.base,
    title: clip(draft.title, LONGEST_TITLE),
    body: draft.body,
  };
  await takeWriteSlot(context);
  try {
    const route = "POST /repos/{owner}/{repo}/pulls";
    return (await context.api.call(repo, { route, params, reply: pullSchema }, signal)).html_url;
  } catch (error) {
    if (!(error instanceof Refusal && error.message.includes("A pull request already exists"))) throw error;
    const url = await updateOpenPull(context, repo, draft, signal);
    if (url === null)
      throw new Error(`GitHub has a pull request for ${draft.branch}, but does not list it yet`);
    return url;
  }
}

function markAudited(
  context: Context,
  { repo, commit, description, url }: Record<"repo" | "commit" | "description" | "url", string>,
  signal: AbortSignal,
): Promise<void> {
  const { api } = context;
  const status = {
    context: STATUS_CONTEXT,
    state: "success",
    description: clip(description, LONGEST_STATUS_DESCRIPTION),
    target_url: url,
  };

  async function exists(): Promise<boolean> {
    const route = "GET /repos/{owner}/{repo}/commits/{commit}/statuses";
    const newestFirst = await api.list(repo, { route, params: { commit }, reply: statusSchema }, signal);
    const latest = newestFirst.find((other) => other.context === STATUS_CONTEXT);
    return (
      latest?.state === status.state && latest.description === status.description && latest.target_url === url
    );
  }

  function create(): Promise<unknown> {
    const route = "POST /repos/{owner}/{repo}/statuses/{commit}";
    return api.call(repo, { route, params: { commit, ...status }, reply: statusSchema }, signal);
  }

  const key = `github:audited:${repo.toLowerCase()}:${commit}:${url}:${status.description}`;
  return createOnce(context, { key, exists, create }, signal);
}

function clip(text: string, most: number): string {
  const characters = Array.from(text);
  return characters.length <= most ? text : `${characters.slice(0, most - 1).join("")}…`;
}
