// GitHub's own merge queue, which only GraphQL reaches.
import { z } from "zod";
import { splitRepo } from "../../forge/names.js";
import type { MergeFacts } from "../../merge-host.js";
import { QueryRefusedError } from "../api/errors.js";
import type { GitHubContext } from "../context.js";

const ENTRY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    id mergeQueueEntry { headCommit { oid } baseCommit { oid } }
  } }
}`;
const ENQUEUE = `mutation ($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { mergeQueueEntry { id } }
}`;
const DEQUEUE = `mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { mergeQueueEntry { id } } }`;

/** Null until GitHub has built the entry's merge group. */
const commitSchema = z.object({ oid: z.string() }).nullable();
const pullSchema = z.object({
  id: z.string(),
  mergeQueueEntry: z.object({ headCommit: commitSchema, baseCommit: commitSchema }).nullable(),
});

async function readPull(
  { api }: GitHubContext,
  repo: string,
  number: number,
): Promise<z.infer<typeof pullSchema>> {
  const reply = z.object({ repository: z.object({ pullRequest: pullSchema }) });
  return (await api.query(repo, ENTRY, { ...splitRepo(repo), number }, reply)).repository.pullRequest;
}

export async function readQueueEntry(
  context: GitHubContext,
  repo: string,
  number: number,
): Promise<MergeFacts["hostQueue"]> {
  const entry = (await readPull(context, repo, number)).mergeQueueEntry;
  const { headCommit: head, baseCommit: base } = entry ?? {};
  return { entered: entry !== null, group: head && base ? { commit: head.oid, base: base.oid } : null };
}

export async function enqueue({ api }: GitHubContext, repo: string, id: string, head: string): Promise<void> {
  await api.query(repo, ENQUEUE, { id, head }, z.object({ enqueuePullRequest: z.object({}) }));
}

export async function dequeue(context: GitHubContext, repo: string, number: number): Promise<void> {
  const { id, mergeQueueEntry: entry } = await readPull(context, repo, number);
  if (!entry) return;
  try {
    await context.api.query(repo, DEQUEUE, { id }, z.unknown());
  } catch (error) {
    // The entry may have been merged or removed meanwhile.
    if (!(error instanceof QueryRefusedError) || (await readPull(context, repo, number)).mergeQueueEntry)
      throw error;
  }
}
