import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { type Issue, issueTextSchema } from "../../dispatch/model/issue.js";
import { defineScript } from "../../store/connection.js";
import { parseStored } from "../../store/dispatches/records.js";
import { keys } from "../../store/keys.js";
import type { IssueDraft } from "../tracker.js";

const filedSchema = issueTextSchema.extend({
  repo: z.string(),
  labels: z.array(z.string()),
  /** These two hold the ids of other local issues. */
  parent: z.string().nullable(),
  blockedBy: z.array(z.string()),
});
export type LocalIssue = z.infer<typeof filedSchema> & { open: boolean };

const commentSchema = z.object({
  id: z.string(),
  at: z.number(),
  author: z.enum(["countersign", "operator"]),
  body: z.string(),
});
export type LocalComment = z.infer<typeof commentSchema>;

/** KEYS: numbers by draft key, the counter, the index. ARGV: draft key, issue, time, the prefix of an issue's key. */
const file = defineScript(`
  local id = redis.call("HGET", KEYS[1], ARGV[1])
  if id then return id end
  id = string.format("%d", redis.call("INCR", KEYS[2]))
  redis.call("HSET", ARGV[4] .. id, "key", ARGV[1], "data", ARGV[2])
  redis.call("HSET", KEYS[1], ARGV[1], id)
  redis.call("ZADD", KEYS[3], ARGV[3], id)
  return id`);

/** KEYS: the issue, its comments. ARGV: the comment's id, the comment. */
const append = defineScript(`
  if redis.call("EXISTS", KEYS[1]) == 1 and redis.call("HSETNX", KEYS[1], "said:" .. ARGV[1], 1) == 1 then
    redis.call("RPUSH", KEYS[2], ARGV[2])
  end`);

/** A late write must not bring back a part of an issue that retention has removed. */
const setField = defineScript(`
  if redis.call("EXISTS", KEYS[1]) == 1 then redis.call("HSET", KEYS[1], ARGV[1], ARGV[2]) end`);

export function identifierOf(id: string): string {
  return `LOCAL-${id}`;
}

export function issueOf(id: string, title: string): Issue {
  return { tracker: "local", id, identifier: identifierOf(id), title, url: "" };
}

/** Returns the id. A key that is known keeps its first issue, whatever the draft says now. */
export async function fileIssue(redis: Redis, draft: IssueDraft): Promise<string> {
  const { title, description, repo, labels = [], parent, blockedBy = [] } = draft;
  const blockers = blockedBy.map(({ id }) => id);
  const data = { title, description, repo, labels, parent: parent?.id ?? null, blockedBy: blockers };
  const key = createHash("sha256").update(draft.key).digest("hex");
  const id = await file(
    redis,
    [keys.localFiled, keys.localCount, keys.localIssues],
    [key, JSON.stringify(data), Date.now(), keys.localIssue("")],
  );
  return z.string().parse(id);
}

export async function loadIssue(redis: Redis, id: string): Promise<LocalIssue | null> {
  const [data, state] = await redis.hmget(keys.localIssue(id), "data", "state");
  return data ? { ...parseStored(filedSchema, data), open: state !== "closed" } : null;
}

export async function setState(redis: Redis, id: string, state: "open" | "closed"): Promise<void> {
  await setField(redis, [keys.localIssue(id)], ["state", state]);
}

export async function setStatus(redis: Redis, id: string, body: string): Promise<void> {
  await setField(redis, [keys.localIssue(id)], ["status", body]);
}

export function loadStatus(redis: Redis, id: string): Promise<string | null> {
  return redis.hget(keys.localIssue(id), "status");
}

export async function addComment(redis: Redis, id: string, comment: LocalComment): Promise<void> {
  await append(redis, [keys.localIssue(id), keys.localComments(id)], [comment.id, JSON.stringify(comment)]);
}

/** In the order in which they were stored, without the first `skip`. */
export async function loadComments(redis: Redis, id: string, skip = 0): Promise<LocalComment[]> {
  const stored = await redis.lrange(keys.localComments(id), skip, -1);
  return stored.map((json) => parseStored(commentSchema, json));
}

export function idsFiledBefore(redis: Redis, time: number): Promise<string[]> {
  return redis.zrangebyscore(keys.localIssues, "-inf", `(${time}`);
}

/** The index goes last, so that the next sweep finishes a removal that was cut short. */
export async function removeIssue(redis: Redis, id: string): Promise<void> {
  const key = await redis.hget(keys.localIssue(id), "key");
  if (key !== null) await redis.hdel(keys.localFiled, key);
  await redis.del(keys.localIssue(id), keys.localComments(id));
  await redis.zrem(keys.localIssues, id);
}
