import { resolve } from "node:path";
import type { Environment } from "../agents/program.js";
import type { Config } from "../config/config.js";
import { type ConfigUse, loadConfig } from "../config/load.js";
import type { Node } from "../engine/node.js";
import { createLog } from "../service/log.js";
import { withNode } from "../service/service.js";

export interface Terminal {
  cwd: string;
  environment: Environment;
  stdout: { write(text: string): unknown };
  stderr: { write(text: string): unknown };
}

export interface CommonOptions {
  config: string;
  json?: boolean;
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

export async function onNode(
  terminal: Terminal,
  options: CommonOptions,
  use: (node: Node) => Promise<void>,
): Promise<void> {
  const config = await configFor(terminal, options);
  await withNode(config, createLog(config, "warn", terminal.stderr), use);
}

export function print<Data>(
  { stdout }: Terminal,
  { json }: CommonOptions,
  data: Data,
  format: (data: Data) => string,
): void {
  stdout.write(`${json ? JSON.stringify(data, null, 2) : format(data)}\n`);
}
