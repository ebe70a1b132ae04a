import { dirname, join } from "node:path";
import type { Logger } from "pino";
import type { Agent } from "../agents/agent.js";
import { checkAgent, createAgent } from "../agents/index.js";
import type { Environment } from "../agents/program.js";
import type { Bench } from "../audit/bench.js";
import { cacheInMemory } from "../audit/kept.js";
import { SetupError } from "../common/errors.js";
import { keyedLimit } from "../common/keyed-limit.js";
import { redactorFor } from "../common/redact.js";
import type { Config } from "../config/config.js";
import { loginFiles } from "../config/logins.js";
import type { RunUntrusted } from "../workspace/process.js";
import { createRunner } from "../workspace/run-untrusted.js";
import { chooseSandbox } from "../workspace/sandbox/choose.js";
import { noSandbox } from "../workspace/sandbox/off.js";
import { checkOfflineChecks, type Sandbox } from "../workspace/sandbox/sandbox.js";

/** What runs agents and checks, with or without a service around it. */
export interface Tools {
  bench: Bench;
  agentNamed(this: void, name: string): Agent;
  /** Throws a `SetupError` unless this machine can run a config, and these agents of it. */
  check(this: void, config: Config, needed: string[]): Promise<void>;
}

export function sandboxFor({ sandbox, file, dataDir, agents }: Config): Promise<Sandbox> {
  return chooseSandbox(sandbox, {
    hidden: [file, join(dirname(file), ".env"), dataDir, ...loginFiles({ agents })],
  });
}

/** For a person at a terminal, `auto` that finds no sandbox is a warning. */
export async function sandboxOrNone(config: Config, warn: (warning: string) => void): Promise<Sandbox> {
  try {
    return await sandboxFor(config);
  } catch (error) {
    if (config.sandbox !== "auto" || !(error instanceof SetupError)) throw error;
    warn(
      "no sandbox works here, so agents and checks run with your own rights. Install bubblewrap to confine them.",
    );
    return noSandbox();
  }
}

export async function createTools(
  config: Config,
  sandbox: Sandbox,
  needed: string[],
  { environment, log }: { environment: Environment; log: Logger },
): Promise<Tools> {
  const sandboxed = sandbox.name !== "off";
  log[sandboxed ? "info" : "warn"](`sandbox: ${sandbox.name}`);
  const redact = redactorFor(config);
  const runInSandbox = createRunner(sandbox);
  // What a setup prints goes on into prompts, and must not carry its secrets to an agent.
  const run: RunUntrusted = async (process, signal) => {
    const result = await runInSandbox(process, signal);
    return { ...result, tail: redact(result.tail) };
  };

  async function check({ repos, agents }: Config, names: string[]): Promise<void> {
    checkOfflineChecks(sandbox, repos);
    for (const [name, settings] of Object.entries(agents)) {
      if (names.includes(name)) await checkAgent(name, settings, { run, environment });
    }
  }
  function agentNamed(name: string): Agent {
    const settings = config.agents[name];
    if (!settings) throw new Error(`The agent ${name} is not in the config.`);
    return createAgent(name, settings, { run, limits: config.limits, environment });
  }

  await check(config, needed);
  const checkSlots = keyedLimit(config.limits.checks);
  return {
    bench: { config, run, sandboxed, checkSlots, cache: cacheInMemory(), redact },
    agentNamed,
    check,
  };
}
