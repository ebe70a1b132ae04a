import { join } from "node:path";
import type { Logger } from "pino";
import type { CheckConfig, RepoConfig } from "../config/schema/settings.js";
import type { Checkout } from "../git/checkout/checkout.js";
import type { NetworkAccess } from "../sandbox/network/access.js";
import { describeEnding, type ProcessResult, type RunUntrusted, succeeded } from "../sandbox/process.js";
import { type InstallContext, Installer } from "./install/index.js";
import { setUp, type Setup, type SetupResult } from "./setup.js";

/** The operator's shell commands for one repo. They run the checkout's code, so they are untrusted. */
export interface RepoCommands {
  /** Null where the repo has none. */
  setup(): Promise<SetupResult | null>;
  check(check: CheckConfig): Promise<ProcessResult>;
  step(command: string, options: CommandOptions): Promise<ProcessResult>;
}

interface CommandOptions {
  cwd?: string;
  env?: Record<string, string>;
  readable?: string[];
  offline?: boolean;
  deadlineMs?: number;
}

export interface CommandContext extends InstallContext, Pick<Setup, "needsCleanTree"> {
  run: RunUntrusted;
  repo: RepoConfig;
  network: NetworkAccess;
  deadlineMs: number;
  signal: AbortSignal;
  log: Logger;
}

const TEARDOWN_MS = 60_000;

/** Runs the repo's `teardown` afterwards, whatever became of `use`. */
export async function withRepoCommands<T>(
  checkout: Checkout,
  shell: CommandContext,
  use: (commands: RepoCommands) => Promise<T>,
): Promise<T> {
  const { teardown } = shell.repo;
  try {
    return await use({
      setup: () => prepare(checkout, shell),
      check: ({ run, cwd, network = true }) => runShell(checkout, shell, run, { cwd, offline: !network }),
      step: (command, options) => runShell(checkout, shell, command, options),
    });
  } finally {
    if (teardown) await tearDown(checkout, shell, teardown);
  }
}

async function prepare(checkout: Checkout, shell: CommandContext): Promise<SetupResult | null> {
  const { install, setup, setupEnv } = shell.repo;
  const { result = null, installed } = install
    ? await new Installer(checkout, install, shell).install((throwaway, command, env) =>
        runShell(throwaway, { ...shell, repo: { ...shell.repo, env } }, command, {}),
      )
    : {};
  if (!setup || (install && !installed)) return result;
  const run = (env: Record<string, string>): Promise<ProcessResult> =>
    runShell(checkout, shell, setup, { env });
  const done = await setUp(checkout, { ...shell, secrets: setupEnv, run, installed });
  return { ...done, name: "setup", installedPaths: result?.installedPaths };
}

async function tearDown(checkout: Checkout, shell: CommandContext, command: string): Promise<void> {
  // Teardown must run after a cancellation too, so only its deadline can end it.
  const unstoppable = { ...shell, deadlineMs: TEARDOWN_MS, signal: new AbortController().signal };
  const { ending, tail } = await runShell(checkout, unstoppable, command, {});
  if (!succeeded(ending))
    shell.log.warn({ ending: describeEnding(ending), output: tail }, "the teardown failed");
}

function runShell(
  checkout: Checkout,
  { run, repo, signal, ...shell }: CommandContext,
  command: string,
  { cwd = ".", env = {}, readable = [], offline = false, deadlineMs = shell.deadlineMs }: CommandOptions,
): Promise<ProcessResult> {
  return run(
    {
      argv: ["sh", "-c", command],
      cwd: join(checkout.path, cwd),
      home: checkout.home,
      env: { CI: "true", ...repo.env, ...env },
      writable: [checkout.path],
      readable: [checkout.objects, ...repo.mounts, ...readable],
      network: offline ? "off" : shell.network,
      deadlineMs,
    },
    signal,
  );
}
