import { createSharedState } from "../../src/store/redis-shared-state.js";
import { startTestRedis } from "./redis.js";

export async function startSharedState() {
  const redis = await startTestRedis();
  return { shared: createSharedState(redis.client()), stop: () => redis.stop() };
}
