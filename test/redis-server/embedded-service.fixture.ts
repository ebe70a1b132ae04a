// A service in miniature: it starts Redis, and on Ctrl-C writes to it once more before stopping it.
import { pino } from "pino";
import { startEmbeddedRedis } from "../../src/redis-server/embedded-server.js";
import { connectRedis } from "../../src/store/connection.js";

const server = await startEmbeddedRedis({ dir: process.argv[2]!, log: pino({ level: "error" }) });
const redis = connectRedis(`unix://${server.socket}`);
const interrupted = new Promise((resolve) => process.once("SIGINT", resolve));
await redis.set("first", "written");
console.log("ready");

await interrupted;
await redis.set("last", "written");
redis.disconnect();
await server.stop();
