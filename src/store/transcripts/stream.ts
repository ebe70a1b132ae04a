// An entry's id is its number in the transcript, and events that are left out use up numbers too.
// So a gap between two ids is the exact count of what is missing, whether it was never stored or trimmed since.
import type { Redis } from "ioredis";
import { z } from "zod";
import { usageSchema } from "../../dispatch/model/usage.js";
import { defineScript } from "../connection.js";
import { parseStored } from "../dispatches/records.js";
import { keys } from "../keys.js";

const MOST_BYTES = 4 * 1024 * 1024;
const TWO_WEEKS_MS = 14 * 24 * 60 * 60 * 1000;

const headingSchema = z.object({ run: z.string(), role: z.string(), agent: z.string(), attempt: z.number() });
export type RunHeading = z.infer<typeof headingSchema>;

/** The author of the entries in which the service notes that slow work has started or ended. */
export const PROGRESS_AUTHOR = { role: "progress", agent: "countersign" } as const;

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("start") }),
  z.object({ type: z.literal("session"), id: z.string() }),
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("tool"), name: z.string(), input: z.string() }),
  z.object({ type: z.literal("tool-result"), text: z.string(), failed: z.boolean() }),
  z.object({ type: z.literal("usage"), usage: usageSchema }),
  z.object({ type: z.literal("end"), ending: z.string() }),
]);
export type TranscriptEvent = z.infer<typeof eventSchema>;

/** Every entry names its run, since runs can overlap and a run's start can be trimmed away. */
const storedSchema = headingSchema.extend({ at: z.iso.datetime() }).and(eventSchema);
export type StoredEntry = z.infer<typeof storedSchema>;

export type TranscriptEntry = StoredEntry | { type: "omitted"; events: number };

export interface TranscriptPage {
  items: TranscriptEntry[];
  /** The cursor for the next read. */
  next: string;
}

// `offset` is the size of everything before an entry, so the first and last tell the size of the stream.
const append = defineScript(`
  local number, size = tonumber(ARGV[1]), 0
  local last = redis.call("XREVRANGE", KEYS[1], "+", "-", "COUNT", 1)[1]
  if last then
    number = number + tonumber(string.match(last[1], "^%d+"))
    size = tonumber(last[2][2]) + #last[2][4]
  end
  for i = 4, #ARGV do
    number = number + 1
    redis.call("XADD", KEYS[1], string.format("%d-0", number), "offset", string.format("%d", size), "entry", ARGV[i])
    size = size + #ARGV[i]
  end
  while true do
    local first = redis.call("XRANGE", KEYS[1], "-", "+", "COUNT", 1)[1]
    if not first or size - tonumber(first[2][2]) <= ${MOST_BYTES} then break end
    redis.call("XDEL", KEYS[1], first[1])
  end
  redis.call("PEXPIRE", KEYS[1], ARGV[2])
  redis.call("PUBLISH", "${keys.transcriptUpdates}", ARGV[3])
`);

/** `omitted` is the number of events that were left out just before these. */
export async function appendEntries(
  redis: Redis,
  dispatchId: string,
  omitted: number,
  entries: StoredEntry[],
  keptMs = TWO_WEEKS_MS,
): Promise<void> {
  const texts = entries.map((entry) => JSON.stringify(entry));
  await append(redis, [keys.transcript(dispatchId)], [omitted, keptMs, dispatchId, ...texts]);
}

/** Oldest first. With `waitMs`, it blocks its connection for that long if there is nothing new. */
export async function readTranscript(
  redis: Redis,
  dispatchId: string,
  { cursor = "0", limit, waitMs }: { cursor?: string; limit: number; waitMs?: number },
): Promise<TranscriptPage> {
  const key = keys.transcript(dispatchId);
  const streams = await (waitMs === undefined
    ? redis.xread("COUNT", limit, "STREAMS", key, cursor)
    : redis.xread("COUNT", limit, "BLOCK", waitMs, "STREAMS", key, cursor));
  const items: TranscriptEntry[] = [];
  let reached = Number(cursor);
  for (const [id, [, , , json = ""]] of streams?.[0]?.[1] ?? []) {
    const number = Number.parseInt(id, 10);
    if (number > reached + 1) items.push({ type: "omitted", events: number - reached - 1 });
    items.push(parseStored(storedSchema, json));
    reached = number;
  }
  return { items, next: String(reached) };
}
