import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { entriesOf, removeTree } from "./filesystem/scratch.js";
import { type Cgroup, createCgroup } from "./limits/cgroups.js";
import type { RunLimits } from "./limits/limits.js";
import { Watcher } from "./limits/watcher.js";
import { Gateway, type GatewaySession } from "./network/gateway.js";
import { withoutProxy } from "./network/proxy-variables.js";
import { type ProcessResult, type RunUntrusted, succeeded, type UntrustedProcess } from "./process.js";
import { canIsolateNetwork, type Confinement, type Launch, type Sandbox } from "./sandbox.js";
import { RUN_VARIABLE } from "./spawn/reaper.js";
import { supervise } from "./spawn/supervise.js";
import { inheritedEnvironment, mavenEnvironment } from "./spawn/variables.js";

const NO_LIMITS: RunLimits = { memory: Infinity, disk: Infinity, processes: Infinity, room: 0 };

export interface RunnerOptions {
  gateway?: Gateway;
  limits?: RunLimits;
  /** The cgroup under which each run gets one of its own. */
  cgroupParent?: string;
}

/** Makes the one function through which every untrusted process is started. */
export function createRunner(
  sandbox: Sandbox,
  { gateway = new Gateway(), limits = NO_LIMITS, cgroupParent }: RunnerOptions = {},
): RunUntrusted {
  const watcher = new Watcher(limits);
  return async (untrusted, signal) => {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const runId = randomUUID();
    const tmp = await mkdtemp(join(tmpdir(), "cs-run-"));
    const confinement = confine(untrusted, sandbox, runId, tmp);
    let launch: Launch | undefined;
    let gatewaySession: GatewaySession | undefined;
    let cgroup: Cgroup | undefined;
    try {
      const { network, env } = confinement;
      if (!network && typeof untrusted.network === "object")
        gatewaySession = await gateway.open(untrusted.network, env);
      launch = await sandbox.prepare({
        ...confinement,
        env: gatewaySession?.env ?? (network ? env : withoutProxy(env)),
      });
      if (cgroupParent) cgroup = createCgroup(cgroupParent, runId, limits);
    } catch (error) {
      launch?.release?.();
      await rm(tmp, { recursive: true, force: true });
      throw error;
    }

    let result: Omit<ProcessResult, "durationMs">;
    let networkTrouble: string | undefined;
    let limitHit: ReturnType<Cgroup["remove"]>;
    try {
      const prefix = [...(cgroup?.prefix ?? []), ...launch.prefix, ...(gatewaySession?.prefix ?? [])];
      const folders = untrusted.anyDiskUse ? [] : confinement.writable;
      result = await supervise(
        untrusted,
        { launch: { ...launch, prefix }, gatewaySession, runId, tmp, watcher, folders },
        signal,
      );
    } finally {
      launch.release?.();
      networkTrouble = gatewaySession?.close();
      limitHit = cgroup?.remove();
    }
    const ending = limitHit
      ? ({ kind: "limit", limit: limitHit, most: limits[limitHit] } as const)
      : result.ending;
    // A worker's home persists, so empty it to free the space.
    if (ending.kind === "limit" && (ending.limit === "disk" || ending.limit === "room"))
      for (const name of await entriesOf(untrusted.home)) await removeTree(join(untrusted.home, name));
    return {
      ...result,
      ending,
      ...(networkTrouble && !succeeded(ending) && { networkTrouble }),
      durationMs: Math.round(performance.now() - startedAt),
    };
  };
}

/** Runs a short probe in a temporary home, which is the only place that it can write. */
export async function runInEmptyHome(
  run: RunUntrusted,
  probe: Pick<UntrustedProcess, "argv" | "env" | "readable" | "deadlineMs">,
): Promise<ProcessResult> {
  const home = await mkdtemp(join(tmpdir(), "cs-trial-"));
  const running = run({ ...probe, cwd: home, home, writable: [] }, new AbortController().signal);
  return running.finally(() => removeTree(home));
}

function confine(untrusted: UntrustedProcess, sandbox: Sandbox, runId: string, tmp: string): Confinement {
  const { cwd, home, env, writable, readable, network, sharedNetwork } = untrusted;
  return {
    cwd,
    home,
    tmp,
    writable: distinctPaths([...writable, home, tmp]),
    readable: distinctPaths(readable),
    // `checkNetworks` has ensured that the operator accepts a sandbox with no network isolation.
    network: network !== "off" && (network?.open === true || !canIsolateNetwork(sandbox)),
    sharedNetwork,
    env: {
      ...inheritedEnvironment(),
      ...env,
      ...mavenEnvironment(home, env.MAVEN_OPTS),
      HOME: home,
      TMPDIR: tmp,
      [RUN_VARIABLE]: runId,
    },
  };
}

function distinctPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.map((path) => resolve(path)))];
}
