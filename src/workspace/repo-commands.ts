import { join } from "node:path";
import type { Logger } from "pino";
import type { CheckConfig, RepoConfig } from "../config/config.js";
import type { Checkout } from "./checkout.js";
import { describeEnding, type ProcessResult, type RunUntrusted, succeeded } from "./process.js";

/** The operator's shell commands for one repo. They run the checkout's code, so they are untrusted. */
export interface RepoCommands {
  /** Null where the repo has none. */
  setup(): Promise<ProcessResult | null>;
  check(check: CheckConfig): Promise<ProcessResult>;
  step(command: string, options: ShellOptions): Promise<ProcessResult>;
}

interface ShellOptions {
  cwd?: string;
  env?: Record<string, string>;
  readable?: string[];
  network?: boolean;
  deadlineMs?: number;
}

export interface Shell {
  run: RunUntrusted;
  repo: RepoConfig;
  deadlineMs: number;
  signal: AbortSignal;
  log: Logger;
}

const TEARDOWN_MS = 60_000;
const SETUP_TRIES = 3;

/** Runs the repo's `teardown` afterwards, whatever became of `use`. */
export async function withRepoCommands<T>(
  checkout: Checkout,
  shell: Shell,
  use: (commands: RepoCommands) => Promise<T>,
): Promise<T> {
  const { setup, teardown } = shell.repo;
  try {
    return await use({
      setup: async () =>
        setup ? checkout.packages.around(() => setUp(checkout, shell, setup), shell.log) : null,
      check: ({ run, cwd, network = true }) => runShell(checkout, shell, run, { cwd, network }),
      step: (command, options) => runShell(checkout, shell, command, options),
    });
  } finally {
    if (teardown) await tearDown(checkout, shell, teardown);
  }
}

/** A setup leans on registries, so it gets more tries before anyone is blamed. A timeout takes too long for that. */
async function setUp(checkout: Checkout, shell: Shell, command: string): Promise<ProcessResult> {
  for (let tries = 1; ; tries += 1) {
    const result = await runShell(checkout, shell, command, { env: shell.repo.setupEnv });
    if (succeeded(result.ending) || result.ending.kind === "deadline" || tries === SETUP_TRIES) return result;
  }
}

async function tearDown(checkout: Checkout, shell: Shell, command: string): Promise<void> {
  // What the setup started must be stopped after a cancel too, so only the deadline can end this.
  const unstoppable = { ...shell, deadlineMs: TEARDOWN_MS, signal: new AbortController().signal };
  const { ending, tail } = await runShell(checkout, unstoppable, command, {});
  if (!succeeded(ending))
    shell.log.warn({ ending: describeEnding(ending), output: tail }, "the teardown failed");
}

function runShell(
  checkout: Checkout,
  { run, repo, signal, ...shell }: Shell,
  command: string,
  { cwd = ".", env = {}, readable = [], network = true, deadlineMs = shell.deadlineMs }: ShellOptions,
): Promise<ProcessResult> {
  return run(
    {
      argv: ["sh", "-c", command],
      cwd: join(checkout.path, cwd),
      home: checkout.home,
      env: { CI: "true", ...repo.env, ...env },
      writable: [checkout.path],
      readable: [checkout.objects, ...repo.mounts, ...readable],
      network,
      deadlineMs,
    },
    signal,
  );
}
