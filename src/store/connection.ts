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
