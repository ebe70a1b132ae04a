// A vendor may accept a refresh token only once. So only one run at a time uses a login, and tokens that the CLI
// refreshes in its copy are written back to the operator's file.
import { constants } from "node:fs";
import { open, readFile, readlink, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { hasCode, messageOf } from "../../common/errors.js";
import { keyedLimit } from "../../common/keyed-limit.js";
import { pause } from "../../common/pause.js";
import { tokensIn } from "../../config/logins.js";
import { withHomeFiles } from "../cli/home.js";
import { parseJsonLine } from "../cli/json-line.js";

/** Refreshed tokens are saved during the run, so that a service crash does not lose them. */
const POLL_MS = 1000;
const MOST_REFRESHES = 20;
const SHORTEST_TOKEN = 20;
const MAX_BYTES = 64 * 1024;
/** The fields that a refresh may change. An agent must not change others, such as the account or server. */
const REFRESHED = /token|expir|refresh|^access$/i;
/** The copy was deleted or replaced. */
const NO_COPY = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "ENXIO"];

const objectSchema = z.record(z.string(), z.unknown());

interface LoginCopy {
  /** The operator's login file. If undefined, any login in the home is just removed. */
  file: string | undefined;
  home: string;
  /** Where the copy goes, relative to the home. */
  path: string;
  warn(this: void, text: string): void;
}

export class Logins {
  private readonly oneAtATime = keyedLimit(1);

  /** `onTokens` receives each token for redaction, before any of the run's output is published. */
  constructor(private readonly onTokens: (tokens: string[]) => void = () => undefined) {}

  withLogin<Result>(login: LoginCopy, use: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const { file, home, path } = login;
    if (file === undefined) return withHomeFiles(home, { [path]: undefined }, use);
    return this.oneAtATime(file, () => this.withCopy({ ...login, file }, use), signal);
  }

  private async withCopy<Result>(
    login: LoginCopy & { file: string },
    use: () => Promise<Result>,
  ): Promise<Result> {
    const { file, home, path, warn } = login;
    const copy = join(await realpath(home), path);
    let saved = await readFile(file, "utf8");
    let refreshes = 0;
    this.onTokens(tokensIn(saved).filter(isLikelyToken));

    const save = async (): Promise<void> => {
      const latest = refreshed(saved, await readCopy(copy));
      if (latest === saved) return;
      // Only likely tokens are reported: a common word would be redacted from everyone's work.
      if ((refreshes += 1) <= MOST_REFRESHES) this.onTokens(tokensIn(latest).filter(isLikelyToken));
      // Skip this if the operator has signed in again. Write in place, since the file may be a mount point.
      if ((await readFile(file, "utf8")) === saved) await writeFile(file, latest, { flush: true });
      saved = latest;
    };
    const ended = new AbortController();
    const keepSaving = async (): Promise<void> => {
      while (!ended.signal.aborted) await pause(POLL_MS, ended.signal).then(save);
    };
    return withHomeFiles(home, { [path]: saved }, async () => {
      const saving = keepSaving().catch((error: unknown) =>
        warn(`Countersign could not save the refreshed login, which may stop working: ${messageOf(error)}`),
      );
      try {
        return await use();
      } finally {
        ended.abort();
        await saving;
        await save().catch((error: unknown) => warn(`The refreshed login is lost: ${messageOf(error)}`));
      }
    });
  }
}

function isLikelyToken(word: string): boolean {
  return word.length >= SHORTEST_TOKEN && !/\s/.test(word) && /\d/.test(word);
}

/** `before` with the copy's new token values. Unchanged if the copy is invalid or has none. */
function refreshed(before: string, copy: string): string {
  const [old, next] = [parseJsonLine(objectSchema, before.trim()), parseJsonLine(objectSchema, copy.trim())];
  if (!old || !next) return before;
  const merged = JSON.stringify(withTokens(old, next), null, 2);
  return merged === JSON.stringify(old, null, 2) ? before : `${merged}\n`;
}

function withTokens(old: Record<string, unknown>, next: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(old).map(([key, value]) => {
    const [inOld, inNext] = [objectSchema.safeParse(value).data, objectSchema.safeParse(next[key]).data];
    if (inOld && inNext) return [key, withTokens(inOld, inNext)];
    const fits = typeof value !== "object" && typeof next[key] === typeof value && Boolean(next[key]);
    return [key, fits && REFRESHED.test(key) && !/ur[il]|endpoint/i.test(key) ? next[key] : value];
  });
  return Object.fromEntries(entries) as Record<string, unknown>;
}

/** The running agent can swap any part of the path for a link, so the real path is checked after opening. */
async function readCopy(path: string): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    (error: unknown) => (hasCode(error, ...NO_COPY) ? undefined : Promise.reject(error)),
  );
  if (!file) return "";
  try {
    const place = await (process.platform === "linux"
      ? readlink(`/proc/self/fd/${file.fd}`)
      : realpath(path));
    if (place !== path || !(await file.stat()).isFile()) return "";
    const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_BYTES), 0, MAX_BYTES, 0);
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}
