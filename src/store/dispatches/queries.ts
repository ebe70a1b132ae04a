import type { Redis } from "ioredis";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { State } from "../../dispatch/model/states.js";
import { keys } from "../keys.js";
import { storedDispatchSchema } from "./codec.js";
import { type HistoryEntry, historyEntrySchema, loadList, parseStored } from "./records.js";

export interface DispatchQuery {
  state?: State;
  issue?: string;
  limit: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface DispatchPage {
  items: Dispatch[];
  next: string | null;
}

export async function loadDispatch(
  redis: Redis,
  id: string,
): Promise<{ version: number; dispatch: Dispatch | null }> {
  const [version, data] = await redis.hmget(keys.dispatch(id), "version", "data");
  return { version: Number(version ?? 0), dispatch: data ? parseStored(storedDispatchSchema, data) : null };
}

export async function loadDispatches(redis: Redis, ids: string[]): Promise<Dispatch[]> {
  const loaded = await Promise.all(ids.map((id) => loadDispatch(redis, id)));
  return loaded.flatMap(({ dispatch }) => dispatch ?? []);
}

/** Takes what a person typed. `acme/api#13` is an issue or, if no issue has that number, a pull request. */
export async function findDispatch(redis: Redis, name: string): Promise<Dispatch | null> {
  return (await indexed(redis, name)) ?? findByPull(redis, name);
}

/** Takes a pull request, as `acme/api#13` or `acme/api!13`, or its branch. Never finds an issue of that number. */
export async function findByPull(redis: Redis, name: string): Promise<Dispatch | null> {
  const found = await indexed(redis, name.replace(/#(?=\d+$)/, "!"));
  if (found) return found;
  // Version 0.1.0 indexed pull requests with a `#` too.
  const asIssue = name
    .trim()
    .toLowerCase()
    .replace(/!(?=\d+$)/, "#");
  const stored = await indexed(redis, asIssue);
  return stored?.delivery && stored.issue.identifier.toLowerCase() !== asIssue ? stored : null;
}

async function indexed(redis: Redis, name: string): Promise<Dispatch | null> {
  const id = await redis.hget(keys.identifiers, name.trim().toLowerCase());
  return id === null ? null : (await loadDispatch(redis, id)).dispatch;
}

export async function isCurrentRun(redis: Redis, id: string, runId: string): Promise<boolean> {
  return (await redis.hget(keys.dispatch(id), "run")) === runId;
}

export function loadHistory(redis: Redis, id: string): Promise<HistoryEntry[]> {
  return loadList(redis, keys.history(id), historyEntrySchema);
}

/** Newest first. A dispatch's position never changes, so paging never repeats one. */
export async function listDispatches(redis: Redis, query: DispatchQuery): Promise<DispatchPage> {
  const { state, issue, limit, cursor } = query;
  const inState = (dispatch: Dispatch | null): dispatch is Dispatch =>
    dispatch !== null && (state === undefined || dispatch.state === state);
  if (issue !== undefined) return { items: [await findDispatch(redis, issue)].filter(inState), next: null };

  const from = cursor === undefined ? "+inf" : `(${cursor}`;
  const found = await redis.zrevrangebyscore(keys.index(state ?? "all"), from, "-inf", "LIMIT", 0, limit + 1);
  const ids = found.slice(0, limit);
  const loaded = await loadDispatches(redis, ids);
  const last = found.length > limit ? ids.at(-1) : undefined;
  return {
    items: loaded.filter(inState),
    next: last === undefined ? null : await redis.hget(keys.dispatch(last), "order"),
  };
}

/** Loads in batches. A dispatch may be yielded twice, as SSCAN allows. */
export async function* dispatchesIn(redis: Redis, set: "running" | "openPulls"): AsyncGenerator<Dispatch> {
  let cursor = "0";
  do {
    const [next, ids] = await redis.sscan(keys[set], cursor, "COUNT", 200);
    yield* await loadDispatches(redis, ids);
    cursor = next;
  } while (cursor !== "0");
}

export function idsEndedBefore(redis: Redis, time: number, limit: number): Promise<string[]> {
  return redis.zrangebyscore(keys.ended, "-inf", `(${time}`, "LIMIT", 0, limit);
}

/** May include dispatches that have stopped waiting. */
export function idsBlockedBy(redis: Redis, identifier: string): Promise<string[]> {
  return redis.smembers(keys.blockedBy(identifier));
}

/** Up to `most` dispatches with an open pull request, round-robin across calls. */
export async function nextOpenPulls(redis: Redis, most: number): Promise<string[]> {
  const ids = (await redis.smembers(keys.openPulls)).toSorted();
  if (ids.length <= most) return ids;
  const start = ((await redis.incrby(keys.pullTurn, most)) - most) % ids.length;
  return [...ids, ...ids].slice(start, start + most);
}
