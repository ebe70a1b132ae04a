import { z } from "zod";
import { removeEntry } from "./merge-queue.js";
import { behindBy, judge, reviewDecision, rulesFor } from "./merge-rules.js";
import { issuesClosedBy, mergePull, tryMerge } from "./pulls.js";
import { found, parseInput, Refusal, type Reply } from "./replies.js";
import { pullOf } from "./review-routes.js";
import { type Call, enter, jsonOf, route, type Route } from "./route.js";
import { ids } from "./shapes.js";
import type { PullRequest, QueueEntry, User } from "./world.js";

const mergeSchema = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(["merge", "squash", "rebase"]).default("merge"),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});
const querySchema = z.object({
  variables: z.object({ owner: z.string(), repo: z.string(), number: z.number() }),
});
const mutationSchema = z.object({ variables: z.object({ id: z.string(), head: z.string().optional() }) });

const beingMerged = new WeakSet<PullRequest>();

export const mergeRoutes: Route[] = [
  route("merge-pull-request", "PUT /repos/{owner}/{repo}/pulls/{number}/merge", async (call) => {
    const { user } = enter(call, "contents", "write");
    const pull = pullOf(call);
    await call.world.beforeMerge.shift()?.();
    if (beingMerged.has(pull)) throw new Refusal(405, "Merge already in progress");
    beingMerged.add(pull);
    return merge(call, pull, user).finally(() => beingMerged.delete(pull));
  }),

  route("compare", "GET /repos/{owner}/{repo}/compare/{range}", async (call) => {
    const { repo } = enter(call, "contents", "read");
    const [base = "", head = ""] = (call.params.range ?? "").split("...");
    return { status: 200, body: { behind_by: await behindBy(repo, base, head) } };
  }),

  { ...route("enqueue", "POST /graphql", enqueue), body: /enqueuePullRequest\(input: \{ pullRequestId:/ },
  { ...route("dequeue", "POST /graphql", dequeue), body: /dequeuePullRequest\(input: \{ id:/ },
  { ...route("read-merge-state", "POST /graphql", readPull), body: /mergeStateStatus/ },
  { ...route("read-queue-entry", "POST /graphql", readPull), body: /mergeQueueEntry \{ headCommit/ },
  { ...route("read-closed-issues", "POST /graphql", readPull), body: /closingIssuesReferences/ },
];

async function merge(call: Call, pull: PullRequest, by: User): Promise<Reply> {
  const { world, activity } = call;
  const {
    sha,
    merge_method: method,
    commit_title: title,
    commit_message: body,
  } = parseInput(mergeSchema, jsonOf(call));
  if (pull.state !== "open" || !(await tryMerge(pull)))
    throw new Refusal(405, "Pull Request is not mergeable");
  // The pull request follows its branches, and the merge must keep to the commits that were judged.
  const seen = { ...pull, head: { ...pull.head }, base: { ...pull.base } };
  if (sha !== undefined && sha !== seen.head.sha)
    throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
  const rules = rulesFor(world, pull);
  if (rules.queueMethod) throw new Refusal(405, "Changes must be made through the merge queue");
  if (!rules.methods.includes(method))
    throw new Refusal(405, `The method ${method} is not allowed on this repository.`);
  const { refusal } = await judge(world, seen);
  if (refusal) throw new Refusal(405, refusal);
  const message = [title ?? `${pull.title} (#${pull.number})`, body].filter(Boolean).join("\n\n");
  await mergePull(
    world,
    activity,
    pull,
    { by, method, message },
    { head: seen.head.sha, base: seen.base.sha },
  );
  return {
    status: 200,
    body: { sha: pull.mergeCommit, merged: true, message: "Pull Request successfully merged" },
  };
}

/** Answers with every field that is ever asked for. */
async function readPull(call: Call): Promise<Reply> {
  const { world } = call;
  const { variables } = parseInput(querySchema, jsonOf(call));
  const pull = pullOf({ ...call, params: { ...variables, number: String(variables.number) } });
  const isOpen = pull.state === "open";
  const hasConflict = isOpen && !(await tryMerge(pull));
  const { status } = isOpen ? await judge(world, pull) : { status: "UNKNOWN" };
  const entry = entryOf(pull);
  const oid = (commit?: string) => (commit ? { oid: commit } : null);
  const threads = pull.reviews.flatMap(({ comments }) => comments).filter((one) => !one.in_reply_to_id);
  const closed = issuesClosedBy(world, pull).map(({ id, number, title, repo }) => ({
    fullDatabaseId: String(id),
    number,
    title,
    url: `${world.url}/${repo.fullName}/issues/${number}`,
    repository: { nameWithOwner: repo.fullName },
  }));
  const pullRequest = {
    id: ids(pull.id).node_id,
    state: pull.merged ? "MERGED" : pull.state.toUpperCase(),
    isDraft: pull.draft,
    headRefOid: pull.head.sha,
    baseRefName: pull.base.ref,
    mergeCommit: oid(pull.mergeCommit),
    mergeStateStatus: hasConflict ? "DIRTY" : status,
    reviewDecision: reviewDecision(world, pull),
    reviewThreads: { nodes: threads.map(() => ({ isResolved: false })) },
    isMergeQueueEnabled: rulesFor(world, pull).queueMethod !== undefined,
    mergeQueueEntry: entry
      ? { headCommit: oid(entry.group?.commit), baseCommit: oid(entry.group?.base) }
      : null,
    closingIssuesReferences: { nodes: closed },
  };
  const methods = ["merge", "squash", "rebase"].map((name) => [
    name,
    world.branchSettings.mergeMethods.includes(name),
  ]);
  const repository = { ...Object.fromEntries(methods), nameWithOwner: pull.repo.fullName, pullRequest };
  return { status: 200, body: { data: { repository } } };
}

async function enqueue(call: Call): Promise<Reply> {
  const { world, activity } = call;
  const { pull, by, head } = mutationOf(call);
  const isMergeable = pull.state === "open" && (await tryMerge(pull));
  const problem = [
    !rulesFor(world, pull).queueMethod && "Merge queues are not enabled",
    !isMergeable && "Pull request is not mergeable",
    head !== undefined && head !== pull.head.sha && "Pull request head oid does not match the expected one",
    (await judge(world, pull)).refusal,
    entryOf(pull) && "Pull request is already in the queue",
  ].find(Boolean);
  if (!problem) {
    pull.repo.mergeQueue.push({ pull, by, head: head ?? pull.head.sha });
    void activity.announcePull("enqueued", pull, by);
  }
  return mutationReply("enqueuePullRequest", pull, problem);
}

async function dequeue(call: Call): Promise<Reply> {
  const { pull } = mutationOf(call);
  const entry = entryOf(pull);
  if (entry) await removeEntry(call.activity, entry);
  return mutationReply("dequeuePullRequest", pull, !entry && "Pull request is not in the queue");
}

function entryOf(pull: PullRequest): QueueEntry | undefined {
  return pull.repo.mergeQueue.find((entry) => entry.pull === pull);
}

function mutationOf(call: Call): { pull: PullRequest; by: User; head?: string } {
  const { id, head } = parseInput(mutationSchema, jsonOf(call)).variables;
  const pull = found(
    call.world.repos.flatMap((repo) => repo.pullRequests).find((one) => ids(one.id).node_id === id),
  );
  const params = { owner: pull.repo.owner.login, repo: pull.repo.name };
  return { pull, by: enter({ ...call, params }, "contents", "write").user, head };
}

function mutationReply(name: string, pull: PullRequest, problem: string | false | undefined): Reply {
  const body = problem
    ? { data: { [name]: null }, errors: [{ type: "UNPROCESSABLE", message: problem }] }
    : { data: { [name]: { mergeQueueEntry: { id: `MQE_${pull.id}` } } } };
  return { status: 200, body };
}
