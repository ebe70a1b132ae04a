import type { Redis } from "ioredis";
import { z } from "zod";
import { pingSchema } from "../notify/channel.js";
import { DEDUPE_SECONDS, keys } from "./keys.js";
import { parseStored } from "./records.js";
import { script } from "./script.js";

/** One spell of one dispatch being stuck or waiting, or one alert, as one channel knows it. */
export const troubleSchema = z.object({
  id: z.string(),
  ping: pingSchema,
  /** When the dispatch entered the state. Null if any spell with this state and reason is the same trouble. */
  since: z.number().nullable(),
});
export type Trouble = z.infer<typeof troubleSchema>;

/** Trouble of one name shares an incident, if it comes while that is open and within `windowMs` of its start. */
export const groupSchema = z.object({ name: z.string(), windowMs: z.number() });
export type Group = z.infer<typeof groupSchema>;

/** `tried`: a ping may have reached the channel. `pinged`: one has. */
type Mark = "tried" | "pinged" | "acknowledged";

export interface Incident extends Record<Mark, boolean> {
  id: string;
  /** Oldest first. None is ever removed: whether it still lasts is read from its dispatch. */
  troubles: Trouble[];
  closed: boolean;
}

const TROUBLE = "trouble:";

const join = script(`
  local troubleKey, groupKey = KEYS[1], KEYS[2]
  local prefix, ownId, json, windowMs, keepMs = unpack(ARGV)
  if redis.call("EXISTS", troubleKey) == 1 then return end
  local id = groupKey and redis.call("GET", groupKey)
  if not id or redis.call("HGET", prefix .. id, "closed") ~= "0" then
    id = ownId
    if groupKey then redis.call("SET", groupKey, id, "PX", windowMs) end
  end
  redis.call("HSET", prefix .. id, "closed", "0", "${TROUBLE}" .. ownId, json)
  redis.call("HINCRBY", prefix .. id, "size", 1)
  redis.call("PEXPIRE", prefix .. id, keepMs)
  redis.call("SET", troubleKey, id, "PX", keepMs)
`);

const close = script(`
  if redis.call("HGET", KEYS[1], "size") ~= ARGV[1] then return 0 end
  redis.call("HSET", KEYS[1], "closed", "1")
  redis.call("EXPIRE", KEYS[1], ARGV[2])
  return 1
`);

/** Never brings back an incident that has expired. */
const setOnce = script(`
  if redis.call("EXISTS", KEYS[1]) == 0 then return false end
  redis.call("HSETNX", KEYS[1], ARGV[1], ARGV[2])
  return redis.call("HGET", KEYS[1], ARGV[1])
`);

/** Adds it to its group's open incident, or opens one. Joining again changes nothing. */
export async function joinIncident(
  redis: Redis,
  trouble: Trouble,
  group: Group | null,
  keepMs: number,
): Promise<void> {
  await join(
    redis,
    [keys.incidentOf(trouble.id), ...(group ? [keys.incidentFor(group.name)] : [])],
    [keys.incident(""), trouble.id, JSON.stringify(trouble), group?.windowMs ?? 0, keepMs],
  );
}

export async function incidentOf(redis: Redis, troubleId: string): Promise<Incident | null> {
  const id = await redis.get(keys.incidentOf(troubleId));
  if (id === null) return null;
  const fields = await redis.hgetall(keys.incident(id));
  const troubles = Object.entries(fields)
    .flatMap(([name, json]) => (name.startsWith(TROUBLE) ? [parseStored(troubleSchema, json)] : []))
    .toSorted((a, b) => a.ping.at - b.ping.at || a.id.localeCompare(b.id));
  if (troubles.length === 0) return null;
  return {
    id,
    troubles,
    closed: fields.closed === "1",
    tried: "tried" in fields,
    pinged: "pinged" in fields,
    acknowledged: "acknowledged" in fields,
  };
}

/** False if more trouble has joined since the incident was read. */
export async function closeIncident(redis: Redis, { id, troubles }: Incident): Promise<boolean> {
  return (await close(redis, [keys.incident(id)], [troubles.length, DEDUPE_SECONDS])) === 1;
}

export async function markIncident(redis: Redis, { id }: Incident, mark: Mark): Promise<void> {
  await setOnce(redis, [keys.incident(id)], [mark, "1"]);
}

/** Whether this job is the one to send this message. It stays so through all its tries. */
export async function claimMessage(
  redis: Redis,
  { id }: Incident,
  message: string,
  jobId: string,
): Promise<boolean> {
  return (await setOnce(redis, [keys.incident(id)], [`sender:${message}`, jobId])) === jobId;
}
