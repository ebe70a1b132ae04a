import { dirname } from "node:path";
import type { Logger } from "pino";
import { Logins } from "../agents/access/logins.js";
import type { Agent } from "../agents/agent.js";
import type { Environment } from "../agents/cli/program.js";
import { checkAgent, createAgent } from "../agents/index.js";
import { cacheInMemory } from "../audit/checks/cache.js";
import { keyedLimit } from "../common/keyed-limit.js";
import type { LiveConfig } from "../config/live.js";
import type { Config } from "../config/schema/settings.js";
import { chooseSandbox } from "../sandbox/backends/choose.js";
import { claimCgroup } from "../sandbox/limits/cgroups.js";
import { MOST_PROCESSES } from "../sandbox/limits/limits.js";
import { Gateway } from "../sandbox/network/gateway.js";
import type { RunUntrusted } from "../sandbox/process.js";
import { createRunner } from "../sandbox/run-untrusted.js";
import { canIsolateNetwork, checkNetworks, type Sandbox } from "../sandbox/sandbox.js";
import { redactorFor } from "../secrets/redact.js";
import type { RunnerDeps } from "../stages/deps.js";

/** What runs agents and checks, with or without a service around it. */
export interface Tools {
  depsFor(this: void, config: Config): RunnerDeps;
  /** Makes the gateway refuse the URL at which the service listens. */
  forbid(this: void, url: string): void;
  /** Throws a `SetupError` unless this machine supports the config's networks and can run the named agents. */
  check(this: void, config: Config, needed: string[]): Promise<void>;
}

export function sandboxFor(config: Config): Promise<Sandbox> {
  const { sandbox, network, repos, file, dataDir, secretFiles } = config;
  const networks = Object.values(repos).map((repo) => repo.network);
  const allOpen = network === "open" || (networks.length > 0 && networks.every((one) => one === "open"));
  // The other sandbox that `auto` tries, a separate user, cannot close the network.
  return chooseSandbox(sandbox === "auto" && !allOpen ? "bubblewrap" : sandbox, {
    hidden: [...secretFiles, dataDir],
    privateFolders: [dirname(file)],
  });
}

export async function createTools(
  live: LiveConfig,
  sandbox: Sandbox,
  needed: string[],
  { environment, log }: { environment: Environment; log: Logger },
): Promise<Tools> {
  const sandboxed = sandbox.name !== "off";
  log[sandboxed ? "info" : "warn"](`sandbox: ${sandbox.name}`);
  const redact = redactorFor(live);
  const listening: string[] = [];
  const gateway = new Gateway(() => ({
    urls: [...ownUrls(live.current), ...listening],
    secrets: live.secrets,
  }));
  if (canIsolateNetwork(sandbox)) await gateway.warmUp();
  const { memory, disk, freeDiskMb, checks } = live.current.limits;
  const limits = { memory, disk, processes: MOST_PROCESSES, room: freeDiskMb * 1e6 };
  const cgroup = claimCgroup();
  log.info(
    "parent" in cgroup
      ? "each run gets a cgroup"
      : `runs are held to their limits by watching, as ${cgroup.problem}`,
  );
  const runInSandbox = createRunner(sandbox, {
    gateway,
    limits,
    cgroupParent: "parent" in cgroup ? cgroup.parent : undefined,
  });
  // A setup's output goes into prompts, and must not carry its secrets to an agent.
  const run: RunUntrusted = async (process, signal) => {
    const result = await runInSandbox(process, signal);
    return { ...result, tail: redact(result.tail) };
  };

  const logins = new Logins((tokens) => live.addSecrets(tokens));

  async function check(next: Config, names: string[]): Promise<void> {
    checkNetworks(sandbox, next);
    for (const [name, settings] of Object.entries(next.agents)) {
      if (names.includes(name)) await checkAgent(name, settings, { run, environment });
    }
  }
  function agentIn(config: Config, name: string): Agent {
    const settings = config.agents[name];
    if (!settings) throw new Error(`The agent ${name} is not in the config.`);
    // A wrapper may put a run where the host's loopback is out of reach.
    const relays = sandbox.name !== "wrapper";
    return createAgent(name, settings, { run, limits: config.limits, environment, relays, logins });
  }

  await check(live.current, needed);
  const shared = {
    run,
    sandboxed,
    sealed: canIsolateNetwork(sandbox),
    checkSlots: keyedLimit(checks),
    cache: cacheInMemory(),
    redact,
    knownSecrets: () => live.secrets,
  };
  return {
    depsFor: (config) => ({ ...shared, config, agentNamed: (name) => agentIn(config, name) }),
    forbid: (url) => void listening.push(url),
    check,
  };
}

function ownUrls({ server, redis }: Config): string[] {
  const others = [server.publicUrl, redis].filter((url) => url !== undefined);
  return [`http://localhost:${server.port}`, ...others.filter((url) => !url.startsWith("unix:"))];
}
