import { dirname } from "node:path";
import type { Logger } from "pino";
import { ensureRedisBinary } from "../../redis-server/binary.js";
import { searchPath } from "../../sandbox/filesystem/paths.js";
import type { PresetAddress, PresetLaunch } from "./preset.js";

export async function redisLaunch({ port, password }: PresetAddress, log: Logger): Promise<PresetLaunch> {
  const { path, env } = await ensureRedisBinary(log);
  const url = `redis://${password ? `default:${password}@` : ""}127.0.0.1:${port}`;
  const access = password ? ["bind 127.0.0.1", `requirepass ${password}`] : ["bind 127.0.0.1 -::1"];
  return {
    // The settings go on stdin, since anyone on the machine can read a command line.
    argv: ["sh", "-c", 'cd "$TMPDIR" && exec "$0" -', path],
    stdin: [`port ${port}`, 'save ""', ...access, ""].join("\n"),
    env,
    readable: searchPath().includes(dirname(path)) ? [] : [dirname(path)],
    readyLine: /ready to accept connections/i,
    url,
    variables: { REDIS_URL: url },
  };
}
