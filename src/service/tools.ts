import { dirname } from "node:path";
import type { Logger } from "pino";
import { Logins } from "../agents/access/logins.js";
import type { Agent } from "../agents/agent.js";
import type { Environment } from "../agents/cli/program.js";
import { checkAgent, createAgent } from "../agents/index.js";
import { cacheInMemory } from "../audit/checks/kept.js";
import type { AuditDeps } from "../audit/deps.js";
import { keyedLimit } from "../common/keyed-limit.js";
import type { Config } from "../config/schema/settings.js";
import { chooseSandbox } from "../sandbox/backends/choose.js";
import { claimCgroup } from "../sandbox/limits/cgroups.js";
import { MOST_PROCESSES } from "../sandbox/limits/limits.js";
import { Gateway } from "../sandbox/network/gateway.js";
import type { RunUntrusted } from "../sandbox/process.js";
import { createRunner } from "../sandbox/run-untrusted.js";
import { canSeal, checkNetworks, type Sandbox } from "../sandbox/sandbox.js";
import { redactorFor } from "../secrets/redact.js";

/** What runs agents and checks, with or without a service around it. */
export interface Tools {
  auditDeps: AuditDeps;
  agentNamed(this: void, name: string): Agent;
  /** Keeps runs from the URL at which the service has come to listen. */
  forbid(this: void, url: string): void;
  /** Throws a `SetupError` unless this machine can run a config, and these agents of it. */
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
  config: Config,
  sandbox: Sandbox,
  needed: string[],
  { environment, log }: { environment: Environment; log: Logger },
): Promise<Tools> {
  const sandboxed = sandbox.name !== "off";
  log[sandboxed ? "info" : "warn"](`sandbox: ${sandbox.name}`);
  const redact = redactorFor(config);
  const listening: string[] = [];
  const gateway = new Gateway(() => ({ urls: [...ownUrls(config), ...listening], secrets: config.secrets }));
  if (canSeal(sandbox)) await gateway.warmUp();
  const { memory, disk, freeDiskMb } = config.limits;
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
  // What a setup prints goes on into prompts, and must not carry its secrets to an agent.
  const run: RunUntrusted = async (process, signal) => {
    const result = await runInSandbox(process, signal);
    return { ...result, tail: redact(result.tail) };
  };

  const logins = new Logins((tokens) => {
    const news = tokens.filter((token) => !config.secrets.includes(token));
    if (news.length > 0) config.secrets = [...config.secrets, ...news];
  });

  async function check(next: Config, names: string[]): Promise<void> {
    checkNetworks(sandbox, next);
    for (const [name, settings] of Object.entries(next.agents)) {
      if (names.includes(name)) await checkAgent(name, settings, { run, environment });
    }
  }
  function agentNamed(name: string): Agent {
    const settings = config.agents[name];
    if (!settings) throw new Error(`The agent ${name} is not in the config.`);
    // A wrapper may put a run where the host's loopback is out of reach.
    const relays = sandbox.name !== "wrapper";
    return createAgent(name, settings, { run, limits: config.limits, environment, relays, logins });
  }

  await check(config, needed);
  const checkSlots = keyedLimit(config.limits.checks);
  return {
    auditDeps: {
      config,
      run,
      sandboxed,
      sealed: canSeal(sandbox),
      checkSlots,
      cache: cacheInMemory(),
      redact,
    },
    agentNamed,
    forbid: (url) => void listening.push(url),
    check,
  };
}

function ownUrls({ server, redis }: Config): string[] {
  const others = [server.publicUrl, redis].filter((url) => url !== undefined);
  return [`http://localhost:${server.port}`, ...others.filter((url) => !url.startsWith("unix:"))];
}
