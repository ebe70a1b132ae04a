import { pino } from "pino";
import { ensureRedisBinary } from "../../src/redis-server/binary.js";

/** A first fetch can take longer than a test may. */
export async function setup() {
  await ensureRedisBinary(pino({ base: null, timestamp: false }));
}
