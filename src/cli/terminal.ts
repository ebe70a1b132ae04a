import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import type { Environment } from "../agents/program.js";
import { SetupError } from "../common/errors.js";
import type { Config } from "../config/config.js";
import { type ConfigUse, loadConfig } from "../config/load.js";
import type { Node } from "../engine/node.js";
import { createLog } from "../service/log.js";
import { withNode } from "../service/service.js";
import { type Choices, configOf, loadChoices } from "./run/choices.js";
import { type Place, placeOf } from "./run/place.js";

export const DEFAULT_CONFIG = "countersign.yaml";

export interface Terminal {
  cwd: string;
  environment: Environment;
  /** By default, the process's. */
  stdin?: Readable & { isTTY?: boolean };
  stdout: { write(text: string): unknown; isTTY?: boolean };
  stderr: { write(text: string): unknown };
}

export interface CommonOptions {
  config: string;
  json?: boolean;
  local?: boolean;
}

/** The thing asked about failed, which is exit code 1. */
export class CommandFailed extends Error {
  override name = "CommandFailed";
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

/** What `run` has kept for this repository, if the command means that and not a service. */
export async function localRuns(
  terminal: Terminal,
  { config, local }: CommonOptions,
): Promise<{ place: Place; latest: Choices } | null> {
  if (!local && (config !== DEFAULT_CONFIG || existsSync(resolve(terminal.cwd, config)))) return null;
  const place = await placeOf(terminal);
  const latest = place && (await loadChoices(place, "latest"));
  if (place && latest) return { place, latest };
  if (local)
    throw new SetupError(
      "`countersign run` has not been used here. Go to its repository, or name a service's issue.",
    );
  return null;
}

export async function onNode<T>(
  terminal: Terminal,
  options: CommonOptions,
  use: (node: Node) => Promise<T>,
): Promise<T> {
  const runs = await localRuns(terminal, options);
  const config = await (runs
    ? configOf(runs.place, runs.latest, terminal.environment)
    : configFor(terminal, options));
  return withNode(config, createLog(config, "warn", terminal.stderr), use);
}

/** For a look at the store that must work while the rest of the config is broken. */
export async function onStore<T>(
  terminal: Terminal,
  options: CommonOptions,
  use: (node: Node) => Promise<T>,
): Promise<T> {
  if (await localRuns(terminal, options)) return onNode(terminal, options, use);
  const config = await configFor(terminal, options, {
    amend: ({ redis, dataDir }) => ({ redis, dataDir, agents: { unused: { kind: "claude" } } }),
  });
  return withNode(config, createLog(config, "warn", terminal.stderr), use);
}

export function print<Data>(
  { stdout }: Terminal,
  { json }: CommonOptions,
  data: Data,
  format: (data: Data) => string,
): void {
  stdout.write(`${json ? JSON.stringify(data, null, 2) : format(data)}\n`);
}
