import type { Redis } from "ioredis";
import type { Dispatch } from "../../../src/dispatch/model/dispatch.js";
import { toStored } from "../../../src/store/dispatches/codec.js";
import { listingOf } from "../../../src/store/dispatches/search.js";
import { keys } from "../../../src/store/keys.js";

const BATCH = 1000;

/** Stores copies of a real finished dispatch, with its history, in every index that the original is in. */
export async function seedCopies(redis: Redis, original: Dispatch, count: number): Promise<void> {
  const indexes = await indexesOf(redis, original.id);
  const record = await redis.hgetall(keys.dispatch(original.id));
  const first = (await redis.incrby(keys.order, count)) - count + 1;
  for (let from = 0; from < count; from += BATCH) {
    const batch = redis.pipeline();
    for (let copy = from; copy < Math.min(from + BATCH, count); copy += 1) {
      const [id, order] = [`github-seed${copy}`, first + copy];
      const issue = { ...original.issue, id: `seed${copy}`, identifier: `acme/api#${2e6 + copy}` };
      batch.hset(keys.dispatch(id), {
        ...record,
        order,
        data: JSON.stringify(toStored({ ...original, id, issue })),
      });
      batch.copy(keys.history(original.id), keys.history(id));
      batch.hset(keys.identifiers, issue.identifier, id);
      batch.zadd(keys.search, order, listingOf({ ...original, id, issue }).line);
      for (const [index, score] of indexes) batch.zadd(index, score === record.order ? order : score, id);
    }
    const [failure] = (await batch.exec())?.find(([error]) => error) ?? [];
    if (failure) throw failure;
  }
}

async function indexesOf(redis: Redis, id: string): Promise<Map<string, string>> {
  const indexes = new Map<string, string>();
  for (const name of await redis.keys("*")) {
    const score = (await redis.type(name)) === "zset" ? await redis.zscore(name, id) : null;
    if (score !== null) indexes.set(name, score);
  }
  return indexes;
}
