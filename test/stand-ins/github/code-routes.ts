import { z } from "zod";
import { askGit, commitOf } from "./git.js";
import { addPull, closePull, tryMerge } from "./pulls.js";
import { checkLength, found, invalid, page, parseInput, Refusal, type Reply } from "./replies.js";
import { type Call, enter, jsonOf, route } from "./route.js";
import { pullRequestJson, statusJson } from "./shapes.js";
import { type PullRequest, type Repo, sameName, timestamp } from "./world.js";

const newPullSchema = z.object({
  title: z.string().min(1),
  head: z.string(),
  base: z.string(),
  body: z.string().nullable().default(null),
  draft: z.boolean().default(false),
});
const pullChangeSchema = z
  .object({ title: z.string().min(1), body: z.string(), state: z.enum(["open", "closed"]) })
  .partial();
const statusSchema = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
  description: z.string().nullable().default(null),
  target_url: z
    .url({ protocol: /^https?$/ })
    .nullable()
    .default(null),
});

export const codeRoutes = [
  route("list-pull-requests", "GET /repos/{owner}/{repo}/pulls", listPullRequests),
  route("read-pull-request", "GET /repos/{owner}/{repo}/pulls/{number}", readPullRequest),
  route("create-pull-request", "POST /repos/{owner}/{repo}/pulls", createPullRequest),
  route("edit-pull-request", "PATCH /repos/{owner}/{repo}/pulls/{number}", editPullRequest),
  route("list-statuses", "GET /repos/{owner}/{repo}/commits/{ref}/statuses", listStatuses),
  route("create-status", "POST /repos/{owner}/{repo}/statuses/{sha}", createStatus),
];

function listPullRequests(call: Call): Reply {
  const { repo } = enter(call, "pull_requests", "read");
  const state = call.url.searchParams.get("state") ?? "open";
  // Without its `owner:` prefix, `head` filters nothing.
  const [owner = "", branch] = (call.url.searchParams.get("head") ?? "").split(":");
  const pulls = repo.pullRequests
    .filter((pull) => state === "all" || pull.state === state)
    .filter(
      (pull) =>
        branch === undefined ||
        (sameName(owner, (pull.fork ?? repo).owner.login) && pull.head.ref === branch),
    );
  if (call.url.searchParams.get("sort") === "updated")
    pulls.sort((a, b) => Date.parse(a.updatedAt) - Date.parse(b.updatedAt));
  return page(call.url, pulls.toReversed(), (pull) => pullRequestJson(call.world.url, pull));
}

async function readPullRequest(call: Call): Promise<Reply> {
  const { repo } = enter(call, "pull_requests", "read");
  const pull = found(repo.pullRequests.find(({ number }) => String(number) === call.params.number));
  const mergeable = pull.state === "open" ? (await tryMerge(pull)) !== undefined : null;
  return { status: 200, body: { ...pullRequestJson(call.world.url, pull), mergeable } };
}

async function createPullRequest(call: Call): Promise<Reply> {
  const { repo, user } = enter(call, "pull_requests", "write");
  const input = parseInput(newPullSchema, jsonOf(call));
  checkText(input);
  if (input.draft && !call.world.hasDrafts)
    throw new Refusal(422, "Draft pull requests are not supported in this repository.");
  const head = await branchOf(repo, "head", input.head.replace(/^[^:]+:/, ""));
  const base = await branchOf(repo, "base", input.base);
  if ((await askGit(repo.path, "rev-list", "--count", `${base.sha}..${head.sha}`)) === "0") {
    throw invalidPull(`No commits between ${base.ref} and ${head.ref}`);
  }
  const open = repo.pullRequests.filter(({ state, fork }) => state === "open" && !fork);
  if (open.some((pull) => pull.head.ref === head.ref && pull.base.ref === base.ref)) {
    throw invalidPull(`A pull request already exists for ${repo.owner.login}:${head.ref}.`);
  }
  const pull = addPull(call.world, repo, { ...input, head, base, author: user });
  void call.activity.announcePull("opened", pull, user);
  return { status: 201, body: pullRequestJson(call.world.url, pull) };
}

function editPullRequest(call: Call): Reply {
  const { repo, user } = enter(call, "pull_requests", "write");
  const pull = found(repo.pullRequests.find(({ number }) => String(number) === call.params.number));
  const { state, ...change } = parseInput(pullChangeSchema, jsonOf(call));
  checkText(change);
  Object.assign(pull, change, { updatedAt: timestamp() }, state === "open" && { state, closedAt: null });
  if (state === "closed" && pull.state === "open") void closePull(call.activity, pull, user);
  return { status: 200, body: pullRequestJson(call.world.url, pull) };
}

function checkText({ title, body }: { title?: string; body?: string | null }): void {
  checkLength("Issue", "title", title, 256);
  checkLength("Issue", "body", body, 65_536);
}

async function branchOf(repo: Repo, field: "head" | "base", ref: string): Promise<PullRequest["head"]> {
  const sha = await commitOf(repo.path, `refs/heads/${ref}`);
  if (sha === undefined) throw invalid({ resource: "PullRequest", field, code: "invalid" });
  return { ref, sha };
}

function invalidPull(message: string): Refusal {
  return invalid({ resource: "PullRequest", code: "custom", message });
}

async function listStatuses(call: Call): Promise<Reply> {
  const { repo } = enter(call, "statuses", "read");
  const commit = found(await commitOf(repo.path, call.params.ref ?? ""));
  const statuses = repo.statuses.filter((status) => status.commit === commit).toReversed();
  return page(call.url, statuses, (status) => statusJson(call.world.url, repo, status));
}

async function createStatus(call: Call): Promise<Reply> {
  const { repo, user } = enter(call, "statuses", "write");
  const { target_url: targetUrl, ...input } = parseInput(statusSchema, jsonOf(call));
  checkLength("Status", "description", input.description, 140);
  const commit = await commitOf(repo.path, call.params.sha ?? "");
  if (commit === undefined) throw new Refusal(422, `No commit found for SHA: ${call.params.sha}`);
  const status = {
    ...input,
    id: call.world.nextId(),
    commit,
    targetUrl,
    creator: user,
    createdAt: timestamp(),
  };
  const branches = repo.pullRequests.filter(({ head }) => head.sha === commit).map(({ head }) => head.ref);
  void call.activity.addStatus(repo, status, branches);
  return { status: 201, body: statusJson(call.world.url, repo, status) };
}
