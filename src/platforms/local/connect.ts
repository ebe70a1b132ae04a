import type { Redis } from "ioredis";
import { z } from "zod";
import { PermanentError } from "../../common/errors.js";
import type { Config } from "../../config/schema/settings.js";
import { dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Issue } from "../../dispatch/model/issue.js";
import type { TrackerWrite } from "../../dispatch/model/tracker-write.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { addToInbox } from "../../store/inbox.js";
import type { IssueFacts, Tracker } from "../tracker.js";
import * as store from "./store.js";
import { forCommandLine } from "./wording.js";

/** Closing is the only event of a local issue that is not a command to its dispatch. */
const closingSchema = z.object({ id: z.string(), at: z.number() });

/** Issues that live in Redis. Only someone with the API token or access to Redis can reach them. */
export function createLocal(redis: Redis, currentConfig: () => Pick<Config, "repos" | "retention">): Tracker {
  return {
    commentLimit: 65_000,
    describeSetup: () => Promise.resolve("POST /api/v1/dispatches files and dispatches a local issue"),
    async interpret(payload) {
      const { id, at } = closingSchema.parse(payload);
      const issue = store.issueOf(id, (await store.loadIssue(redis, id))?.title ?? "");
      return { kind: "withdrawal", cause: "closed", issue, at };
    },
    // A local tracker misses no events, so its sweep only applies retention.
    sweep: () => expire(redis, Date.now() - currentConfig().retention.dispatches),
    isAuthorised: () => Promise.resolve(true),
    isByTeam: () => Promise.resolve(true),
    read: (issue) => read(redis, issue, Object.keys(currentConfig().repos)),
    write: (issue, id, write) => record(redis, issue, id, write),
    async createIssue(draft) {
      const id = await store.fileIssue(redis, draft);
      return store.issueOf(id, (await store.loadIssue(redis, id))?.title ?? draft.title);
    },
    fetchFile: () => Promise.resolve(null),
  };
}

/** Goes through the inbox like a webhook, which cancels the work and unblocks other issues. Safe to repeat. */
export async function closeIssue(redis: Redis, id: string): Promise<void> {
  const at = Date.now();
  await store.setState(redis, id, "closed");
  await addToInbox(redis, { tracker: "local", key: `local:closed:${id}:${at}`, notice: { id, at } });
}

async function read(redis: Redis, issue: Issue, repos: string[]): Promise<IssueFacts> {
  const stored = await store.loadIssue(redis, issue.id);
  if (!stored) throw new PermanentError(`Retention has removed ${issue.identifier}. File the task again.`);
  const { title, description, repo, labels, blockedBy, open } = stored;
  const blockers = await Promise.all(blockedBy.map((id) => store.loadIssue(redis, id)));
  const remarks = (await store.loadComments(redis, issue.id))
    .filter(({ author }) => author === "operator")
    .toSorted((a, b) => a.at - b.at)
    .map(({ id, body, at }) => ({ id, author: "the operator", body, at }));
  return {
    issue: store.issueOf(issue.id, title),
    task: { title, description, remarks },
    open,
    assigned: true,
    labelled: false,
    repos: repos.filter((name) => name.toLowerCase() === repo.toLowerCase()),
    triage: { labels, estimate: null, urgency: "normal" },
    blockers: blockedBy.filter((_, index) => blockers[index]?.open).map(store.identifierOf),
  };
}

/** Delivery closes nothing: an issue that waits for this one needs its work in the base, not on a branch. */
async function record(redis: Redis, issue: Issue, id: string, write: TrackerWrite): Promise<void> {
  if (write.kind === "work-merged" && (await store.loadIssue(redis, issue.id))?.open)
    await closeIssue(redis, issue.id);
  if (write.kind === "work-reverted") await store.setState(redis, issue.id, "open");
  if (!("body" in write)) return;
  const body = forCommandLine(write.body, issue.identifier);
  if (write.kind === "status") await store.setStatus(redis, issue.id, body);
  else await store.addComment(redis, issue.id, { id, at: Date.now(), author: "countersign", body });
}

/** Removes the old issues whose dispatches are archived, or that never had one. */
async function expire(redis: Redis, filedBefore: number): Promise<void> {
  for (const id of await store.idsFiledBefore(redis, filedBefore)) {
    const { dispatch } = await loadDispatch(redis, dispatchIdOf({ tracker: "local", id }));
    if (!dispatch || dispatch.archived) await store.removeIssue(redis, id);
  }
}
