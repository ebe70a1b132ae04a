import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Readable } from "node:stream";
import type { Environment } from "../agents/cli/program.js";
import { SetupError } from "../common/errors.js";
import type { ConfigUse } from "../config/load.js";
import type { Config } from "../config/schema/settings.js";
import { deferNotifications } from "../engine/deferred-notifications.js";
import { createDispatcher } from "../engine/dispatcher.js";
import type { Services } from "../engine/services.js";
import { loadConfig } from "../service/config.js";
import { createLog } from "../service/log.js";
import { withServices } from "../service/service.js";
import { configOf, loadChoices, type RunChoices } from "./run/setup/choices.js";
import { findUserRepo, type UserRepo } from "./run/user-repo.js";

export const DEFAULT_CONFIG = "countersign.yaml";

export interface OutputStream {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

export interface Terminal {
  cwd: string;
  environment: Environment;
  /** By default, the process's. */
  stdin?: Readable & { isTTY?: boolean };
  stdout: OutputStream;
  stderr: OutputStream;
}

export interface CommonOptions {
  config: string;
  json?: boolean;
  local?: boolean;
}

/** Collects the values of an option that is given several times. */
export function repeated(value: string, others: string[] = []): string[] {
  return [...others, value];
}

export function configFor(
  { cwd, environment }: Terminal,
  options: CommonOptions,
  use?: ConfigUse,
): Promise<Config> {
  return loadConfig(resolve(cwd, options.config), environment, use);
}

export function stdinOf({ stdin }: Terminal): NonNullable<Terminal["stdin"]> {
  return stdin ?? process.stdin;
}

/** The state that `run` saved for this repository. Null if the command is meant for a service. */
export async function localRuns(
  terminal: Terminal,
  { config, local }: CommonOptions,
): Promise<{ userRepo: UserRepo; latest: RunChoices } | null> {
  if (!local && (config !== DEFAULT_CONFIG || couldServe(resolve(terminal.cwd, config)))) return null;
  const userRepo = await findUserRepo(terminal);
  const latest = userRepo && (await loadChoices(userRepo, "latest"));
  if (userRepo && latest) return { userRepo, latest };
  if (local)
    throw new SetupError(
      "`countersign run` has not been used here. Go to its repository, or name a service's issue.",
    );
  return null;
}

/** A config without `agents` can only be for `run`, which detects them. The file is searched, as it may not parse. */
function couldServe(file: string): boolean {
  return existsSync(file) && /\bagents\b|\0/.test(readFileSync(file, "latin1"));
}

export async function withCliServices<T>(
  terminal: Terminal,
  options: CommonOptions,
  use: (services: Services) => Promise<T>,
): Promise<T> {
  const config = await fullConfig(terminal, options);
  return withServices(config, createLog(config, "warn", terminal.stderr), use);
}

/** Like `withCliServices`, but works with a broken config, so that work can still be inspected and stopped. */
export async function withStore<T>(
  terminal: Terminal,
  options: CommonOptions,
  use: (services: Services) => Promise<T>,
): Promise<T> {
  let whole = true;
  const config = await fullConfig(terminal, options).catch(async (error: unknown) => {
    const bare = error instanceof SetupError && (await storeConfig(terminal, options));
    if (!bare) throw error;
    terminal.stderr.write(`Warning: the config has problems, so only the store is used.\n${error.message}\n`);
    whole = false;
    return bare;
  });
  return withServices(config, createLog(config, "warn", terminal.stderr), (services) => {
    if (whole) return use(services);
    const deferring = { ...services, currentConfig: () => config, translate: deferNotifications };
    return use({ ...services, dispatcher: createDispatcher(deferring) });
  });
}

async function fullConfig(terminal: Terminal, options: CommonOptions): Promise<Config> {
  const runs = await localRuns(terminal, options);
  return runs ? configOf(runs.userRepo, runs.latest, terminal.environment) : configFor(terminal, options);
}

/** A config that says only where the store is. Null if there is none there. */
async function storeConfig(terminal: Terminal, options: CommonOptions): Promise<Config | null> {
  const settings = { kind: "claude" };
  const runs = await localRuns(terminal, options);
  if (runs) {
    const choices = { ...runs.latest, configFile: null, agent: { name: "unused", settings } };
    return configOf(runs.userRepo, choices, terminal.environment);
  }
  const config = await configFor(terminal, options, {
    only: ["redis", "dataDir"],
    amend: (data) => ({ ...data, agents: { unused: settings } }),
  });
  // If the `redis` key itself is misspelt, opening a new embedded store would wrongly show no dispatches.
  return config.redis !== undefined || existsSync(join(config.dataDir, "redis")) ? config : null;
}

export function print<Data>(
  { stdout }: Terminal,
  { json }: CommonOptions,
  data: Data,
  format: (data: Data) => string,
): void {
  stdout.write(`${json ? JSON.stringify(data, null, 2) : format(data)}\n`);
}
