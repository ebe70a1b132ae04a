import { type Stats, unwatchFile, watchFile } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf, SetupError } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import { agentsInUse } from "../config/validation/crew.js";
import type { Services } from "../engine/services.js";
import { createRedactor } from "../secrets/redact.js";
import { recordIgnored } from "../store/ignored.js";
import type { Tools } from "./tools.js";

/** Polled, since editors and mounted volumes replace a file in ways that a watch on it would miss. */
const POLL_MS = 500;
/** The fix for a config that does not load may be in a file that only it names, such as new prompts. */
const RETRY_MS = 2000;

/** Connections, timers and the sandbox are made from these once. Everything else is read when it is needed. */
const FIXED = ["server", "redis", "dataDir", "github", "linear", "limits", "sandbox"] as const;

/** Keeps the node's config up to date with its files, in place. Returns what ends that. */
export function reloadOnChange(
  { config, redis, redact, log }: Services,
  load: () => Promise<Config>,
  tools: Tools | null,
): () => Promise<void> {
  const oneAtATime = pLimit(1);
  const hidden = config.secretFiles;
  let watched: string[] = [];
  let stopped = false;
  let retry: NodeJS.Timeout | undefined;

  async function reload(next: Config): Promise<void> {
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
    const waiting = FIXED.filter((key) => !isDeepStrictEqual(next[key], config[key]));
    adopt(config, next);
    log.info("reloaded the config");
    if (waiting.length > 0)
      log.warn({ keys: waiting }, "these keys of the config change only with a restart");
  }

  /** `told` is the refusal that has been reported already. */
  async function tryReload(told?: string): Promise<void> {
    clearTimeout(retry);
    if (stopped) return;
    let next: Config | undefined;
    try {
      next = await load();
      await reload(next);
      watch(filesOf(config));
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

  watch(filesOf(config));
  return async () => {
    stopped = true;
    await oneAtATime(() => watch([]));
  };
}

function filesOf({ file, prompts }: Config): string[] {
  return [file, join(dirname(file), ".env"), ...(prompts ? [prompts] : [])];
}

function adopt(config: Config, next: Config): void {
  const kept = Object.fromEntries(FIXED.map((key) => [key, config[key]]));
  // The trackers hold on to this one object. A run that is under way may still print an old secret.
  const { repos } = config;
  const secrets = [...new Set([...config.secrets, ...next.secrets])];
  replace(repos, next.repos);
  replace(config, { ...next, ...kept, repos, secrets });
}

function replace(target: object, source: object): void {
  for (const key of Object.keys(target)) Reflect.deleteProperty(target, key);
  Object.assign(target, source);
}
