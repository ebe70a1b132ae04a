import type { Redis } from "ioredis";
import { z } from "zod";
import { defineScript } from "../store/connection.js";
import { parseStored } from "../store/dispatches/records.js";
import { DEDUPE_SECONDS, keys } from "../store/keys.js";
import { pingSchema } from "./channels/channel.js";

/** One period in which a dispatch is stuck or waiting, or one alert. Each channel has its own copy. */
export const episodeSchema = z.object({
  id: z.string(),
  ping: pingSchema,
  /** When the dispatch entered the state. If null, re-entering it for the same reason continues the episode. */
  since: z.number().nullable(),
});
export type Episode = z.infer<typeof episodeSchema>;

/** Episodes of one group share an incident while it is open and less than `windowMs` old. */
export const groupSchema = z.object({ name: z.string(), windowMs: z.number() });
export type IncidentGroup = z.infer<typeof groupSchema>;

/** `tried`: a ping may have reached the channel. `pinged`: one has. */
type Mark = "tried" | "pinged" | "acknowledged";

/** An incident's summary, with only the episode that it was looked up by, so that loading it is cheap. */
export interface Incident extends Record<Mark, boolean> {
  id: string;
  own: Episode;
  size: number;
  began: number;
  /** False if it holds only alerts, which never resolve. */
  resolvable: boolean;
  closed: boolean;
}

const EPISODE_FIELD = "trouble:";

const join = defineScript(`
  local episodeKey, groupKey = KEYS[1], KEYS[2]
  local prefix, openPrefix, ownId, json, at, kind, windowMs, keepMs = unpack(ARGV)
  if redis.call("EXISTS", episodeKey) == 1 then return end
  local id = groupKey and redis.call("GET", groupKey)
  if not id or redis.call("HGET", prefix .. id, "closed") ~= "0" then
    id = ownId
    redis.call("HSET", prefix .. id, "began", at)
    if groupKey then redis.call("SET", groupKey, id, "PX", windowMs) end
  end
  redis.call("HSET", prefix .. id, "closed", "0", "${EPISODE_FIELD}" .. ownId, json)
  redis.call("HINCRBY", prefix .. id, "size", 1)
  if kind ~= "alert" then
    redis.call("HSET", prefix .. id, "spells", "1")
    redis.call("SADD", openPrefix .. id, ownId)
  end
  redis.call("PEXPIRE", prefix .. id, keepMs)
  redis.call("PEXPIRE", openPrefix .. id, keepMs)
  redis.call("SET", episodeKey, id, "PX", keepMs)
`);

const index = defineScript(`
  local keepMs = redis.call("PTTL", KEYS[1])
  if keepMs == -2 then return end
  redis.call("HSET", KEYS[1], "began", ARGV[1])
  if #ARGV > 1 then redis.call("HSET", KEYS[1], "spells", "1") end
  for at = 2, #ARGV do redis.call("SADD", KEYS[2], ARGV[at]) end
  if keepMs > 0 then redis.call("PEXPIRE", KEYS[2], keepMs) end
`);

const countEpisode = defineScript(`
  local id, at, since, windowMs = unpack(ARGV)
  redis.call("ZADD", KEYS[1], at, id)
  redis.call("ZREMRANGEBYSCORE", KEYS[1], "-inf", since)
  redis.call("PEXPIRE", KEYS[1], windowMs)
  return redis.call("ZCOUNT", KEYS[1], "-inf", at)
`);

const close = defineScript(`
  if redis.call("HGET", KEYS[1], "size") ~= ARGV[1] then return 0 end
  redis.call("HSET", KEYS[1], "closed", "1")
  redis.call("EXPIRE", KEYS[1], ARGV[2])
  return 1
`);

/** Never brings back an incident that has expired. */
const setOnce = defineScript(`
  if redis.call("EXISTS", KEYS[1]) == 0 then return false end
  redis.call("HSETNX", KEYS[1], ARGV[1], ARGV[2])
  return redis.call("HGET", KEYS[1], ARGV[1])
`);

/** Adds the episode to its group's open incident, or opens one. Idempotent. */
export async function joinIncident(
  redis: Redis,
  episode: Episode,
  group: IncidentGroup | null,
  keepMs: number,
): Promise<void> {
  const { id, ping } = episode;
  const prefixes = [keys.incident(""), keys.incidentOpen("")];
  await join(
    redis,
    [keys.incidentOf(id), ...(group ? [keys.incidentFor(group.name)] : [])],
    [...prefixes, id, JSON.stringify(episode), ping.at, ping.kind, group?.windowMs ?? 0, keepMs],
  );
}

/** The number of the dispatch's episodes with this reason within `windowMs`, this one included. */
export async function countRecent(
  redis: Redis,
  { id, ping }: Episode,
  channel: string,
  windowMs: number,
): Promise<number> {
  const key = keys.episodes(`${ping.dispatch}:${ping.reason}:${channel}`);
  return Number(await countEpisode(redis, [key], [id, ping.at, ping.at - windowMs, windowMs]));
}

export async function incidentOf(redis: Redis, episodeId: string): Promise<Incident | null> {
  const id = await redis.get(keys.incidentOf(episodeId));
  if (id === null) return null;
  const fields = ["size", "began", "spells", "closed", "tried", "pinged", "acknowledged"];
  const [own, size, began, spells, closed, tried, pinged, acknowledged] = await redis.hmget(
    keys.incident(id),
    EPISODE_FIELD + episodeId,
    ...fields,
  );
  if (!own) return null;
  if (!began) return indexIncident(redis, id).then(() => incidentOf(redis, episodeId));
  return {
    id,
    own: parseStored(episodeSchema, own),
    size: Number(size),
    began: Number(began),
    resolvable: spells === "1",
    closed: closed === "1",
    tried: tried === "1",
    pinged: pinged === "1",
    acknowledged: acknowledged === "1",
  };
}

/** Release 0.1.0 stored an incident without `began`, `spells` and the set of open episodes. This adds them. */
async function indexIncident(redis: Redis, id: string): Promise<void> {
  const episodes = await episodesOf(redis, { id });
  const open = episodes.filter(({ ping }) => ping.kind !== "alert").map((episode) => episode.id);
  await index(redis, [keys.incident(id), keys.incidentOpen(id)], [episodes[0]?.ping.at ?? 0, ...open]);
}

/** All of an incident's episodes, oldest first. Costly, so only the job that sends a message calls it. */
export async function episodesOf(redis: Redis, { id }: Pick<Incident, "id">): Promise<Episode[]> {
  return Object.entries(await redis.hgetall(keys.incident(id)))
    .flatMap(([name, json]) => (name.startsWith(EPISODE_FIELD) ? [parseStored(episodeSchema, json)] : []))
    .toSorted((a, b) => a.ping.at - b.ping.at || a.id.localeCompare(b.id));
}

/** Whether any episode is still active. Those that have ended leave the open set, so none is checked twice. */
export async function someEpisode(
  redis: Redis,
  { id }: Incident,
  isActive: (episode: Episode) => Promise<boolean>,
): Promise<boolean> {
  for (;;) {
    const episodeId = await redis.srandmember(keys.incidentOpen(id));
    if (episodeId === null) return false;
    const json = await redis.hget(keys.incident(id), EPISODE_FIELD + episodeId);
    if (json !== null && (await isActive(parseStored(episodeSchema, json)))) return true;
    await redis.srem(keys.incidentOpen(id), episodeId);
  }
}

/** False if another episode has joined since the incident was read. */
export async function closeIncident(redis: Redis, { id, size }: Incident): Promise<boolean> {
  return (await close(redis, [keys.incident(id)], [size, DEDUPE_SECONDS])) === 1;
}

export async function markIncident(redis: Redis, { id }: Incident, mark: Mark): Promise<void> {
  await setOnce(redis, [keys.incident(id)], [mark, "1"]);
}

/** Elects one job to send a message. True for that job, on all its retries. */
export async function claimMessage(
  redis: Redis,
  { id }: Incident,
  message: string,
  jobId: string,
): Promise<boolean> {
  return (await setOnce(redis, [keys.incident(id)], [`sender:${message}`, jobId])) === jobId;
}
