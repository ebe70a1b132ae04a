import type { Redis } from "ioredis";
import { z } from "zod";
import { issueSchema } from "../dispatch/model/issue.js";
import { defineScript } from "./connection.js";
import { DEDUPE_SECONDS, keys } from "./keys.js";

export const inboxEntrySchema = z.object({
  tracker: issueSchema.shape.tracker,
  key: z.string(),
  /** The webhook payload, as its tracker reduced it. */
  notice: z.unknown(),
  /** Found by a sweep, not delivered by a webhook. */
  swept: z.boolean().optional(),
});
/** An acknowledged webhook. */
export type InboxEntry = z.infer<typeof inboxEntrySchema>;

type Stored = "stored" | "duplicate";

const BATCH = 100;
/** Few enough that Redis syncs one group while the node reads the next. */
const LARGEST_GROUP = 16;

// XADD comes first, because a Redis that is out of memory rejects only a script's first write.
const append = defineScript(`
  local added = {}
  for index, entry in ipairs(ARGV) do
    local received = KEYS[index + 1]
    added[index] = 1 - redis.call("EXISTS", received)
    if added[index] == 1 then
      redis.call("XADD", KEYS[1], "*", "letter", entry)
      redis.call("SET", received, "", "EX", "${DEDUPE_SECONDS}")
    end
  end
  return table.concat(added)
`);

export async function addToInbox(redis: Redis, entry: InboxEntry): Promise<Stored> {
  return outcomeIn(await storeAll(redis, [entry]), 0);
}

/** Like `addToInbox`, but entries added in one turn of the event loop share one call and one fsync. */
export function batchedInboxWriter(redis: Redis): (entry: InboxEntry) => Promise<Stored> {
  let open: { entries: InboxEntry[]; added: Promise<string>; close: () => void } | undefined;

  function openGroup(): NonNullable<typeof open> {
    const entries: InboxEntry[] = [];
    let close = (): void => undefined;
    const added = new Promise<string>((resolve) => {
      const turn = setImmediate(() => close());
      close = () => {
        clearImmediate(turn);
        open = undefined;
        resolve(storeAll(redis, entries));
      };
    });
    return { entries, added, close };
  }

  return async (entry) => {
    const group = (open ??= openGroup());
    const size = group.entries.push(entry);
    if (size === LARGEST_GROUP) group.close();
    return outcomeIn(await group.added, size - 1);
  };
}

/** Returns one digit per entry: 1 if it was new. */
async function storeAll(redis: Redis, entries: InboxEntry[]): Promise<string> {
  const received = entries.map(({ tracker, key }) => keys.received(`${tracker}:${key}`));
  const texts = entries.map((entry) => JSON.stringify(entry));
  return String(await append(redis, [keys.inbox, ...received], texts));
}

function outcomeIn(added: string, index: number): Stored {
  return added[index] === "1" ? "stored" : "duplicate";
}

/** Blocks its connection until there are entries. Reading does not remove them. */
export async function readInbox(redis: Redis): Promise<{ id: string; entry: InboxEntry }[]> {
  const streams = await redis.xread("COUNT", BATCH, "BLOCK", 30_000, "STREAMS", keys.inbox, "0");
  return (streams?.[0]?.[1] ?? []).map(([id, [, json = ""]]) => ({
    id,
    entry: inboxEntrySchema.parse(JSON.parse(json)),
  }));
}

export async function removeFromInbox(redis: Redis, ids: string[]): Promise<void> {
  if (ids.length > 0) await redis.xdel(keys.inbox, ...ids);
}
