import { type Stats, unwatchFile, watchFile } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf, SetupError } from "../common/errors.js";
import { type LiveConfig, restartOnlyValues } from "../config/live.js";
import type { Config } from "../config/schema/settings.js";
import { agentsInUse } from "../config/validation/agents.js";
import type { Services } from "../engine/services.js";
import { createRedactor } from "../secrets/redact.js";
import { recordIgnored } from "../store/ignored.js";
import type { Tools } from "./tools.js";

/** Polled, since editors and mounted volumes replace a file in ways that a watch on it would miss. */
const POLL_MS = 500;
/** A broken config is retried on a timer, since the fix may be in a file that is not watched yet, such as new prompts. */
const RETRY_MS = 2000;

/** Reloads the config whenever one of its files changes. Returns the function that stops watching. */
export function reloadOnChange(
  live: LiveConfig,
  { redis, redact, log }: Services,
  load: () => Promise<Config>,
  tools: Tools | null,
): () => Promise<void> {
  const oneAtATime = pLimit(1);
  const hidden = live.current.secretFiles;
  let watched: string[] = [];
  let stopped = false;
  let retry: NodeJS.Timeout | undefined;

  async function reload(next: Config): Promise<void> {
    const config = live.current;
    const exposed = next.secretFiles.find((file) => !hidden.includes(file));
    if (exposed !== undefined)
      throw new SetupError(
        `${exposed} is a new \`login\` or key file, which the sandbox hides only from the next start. Restart the service.`,
      );
    const changed = agentsInUse(next).filter(
      (name) =>
        !agentsInUse(config).includes(name) || !isDeepStrictEqual(next.agents[name], config.agents[name]),
    );
    await tools?.check(next, changed);
    const [kept, wanted] = [restartOnlyValues(config), restartOnlyValues(next)];
    const waiting = Object.keys(kept).filter((key) => !isDeepStrictEqual(wanted[key], kept[key]));
    live.replace(next);
    log.info("reloaded the config");
    if (waiting.length > 0)
      log.warn({ keys: waiting }, "these keys of the config change only with a restart");
  }

  /** `told` is the error that was last reported, so that a retry does not report it again. */
  async function tryReload(told?: string): Promise<void> {
    clearTimeout(retry);
    if (stopped) return;
    let next: Config | undefined;
    try {
      next = await load();
      await reload(next);
      watch(filesOf(live.current));
    } catch (error) {
      const refusal = `The last good config stays in use. ${messageOf(error)}`;
      const detail = redact(createRedactor(next?.secrets ?? [])(refusal));
      if (!next) retry = setTimeout(() => queueReload(detail), RETRY_MS).unref();
      if (detail === told) return;
      log.error(detail);
      await recordIgnored(redis, { at: Date.now(), issue: null, reason: "config_refused", detail });
    }
  }

  function queueReload(told?: string): void {
    oneAtATime(tryReload, told).catch((error: unknown) =>
      log.warn({ err: error }, "could not record a refused config"),
    );
  }

  function onChange(now: Stats, before: Stats): void {
    // Node also calls this once for a file that is not there, as `.env` often is not.
    if (now.nlink > 0 || before.nlink > 0) queueReload();
  }

  function watch(files: string[]): void {
    for (const file of watched.filter((old) => !files.includes(old))) unwatchFile(file, onChange);
    for (const file of files.filter((fresh) => !watched.includes(fresh)))
      watchFile(file, { interval: POLL_MS }, onChange);
    watched = files;
  }

  watch(filesOf(live.current));
  return async () => {
    stopped = true;
    await oneAtATime(() => watch([]));
  };
}

function filesOf({ file, prompts }: Config): string[] {
  return [file, join(dirname(file), ".env"), ...(prompts ? [prompts] : [])];
}
