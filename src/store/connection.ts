import { Redis, type RedisOptions } from "ioredis";
import { SetupError } from "../common/errors.js";

const UNIX_SCHEME = "unix://";

/** What follows `unix://` is the socket's path as it stands, with no percent-encoding. */
export function connectRedis(url: string, options: Omit<RedisOptions, "replyMapping"> = {}): Redis {
  if (url.startsWith(`${UNIX_SCHEME}/`))
    return new Redis({ ...options, path: url.slice(UNIX_SCHEME.length) });
  if (/^rediss?:\/\/./.test(url) && URL.canParse(url)) return new Redis(url, options);
  // The URL may hold a password, so it is not repeated.
  throw new SetupError(
    "The Redis URL is not valid. Write redis://[:PASSWORD@]HOST:PORT, rediss://… for TLS, or unix:///PATH, " +
      "and percent-encode any punctuation in the password.",
  );
}

export type LuaCommand = (redis: Redis, keys: string[], args: (string | number)[]) => Promise<unknown>;

let scriptCount = 0;

/** A Lua script as a function. It becomes an ioredis command on each connection that calls it. */
export function defineScript(lua: string): LuaCommand {
  const name = `script${++scriptCount}`;
  return (redis, keys, args) => {
    if (!(name in redis)) redis.defineCommand(name, { lua });
    const command = Reflect.get(redis, name) as (...values: unknown[]) => Promise<unknown>;
    return command.call(redis, keys.length, ...keys, ...args);
  };
}
