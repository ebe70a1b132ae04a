import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { START_NOTICE, startChild, type Child } from "./child.js";
import { unfoldSignal } from "./ending.js";
import { inheritedEnvironment, mavenEnvironment } from "./environment.js";
import { Gateway, type Passage } from "./network/gateway.js";
import { withoutProxy } from "./network/proxy-variables.js";
import { Output } from "./output.js";
import {
  describeEnding,
  succeeded,
  type Ending,
  type ProcessResult,
  type RunUntrusted,
  type UntrustedProcess,
} from "./process.js";
import { RUN_VARIABLE, startReaper } from "./reaper.js";
import { canSeal, type Confinement, type Launch, type Sandbox } from "./sandbox/sandbox.js";

/** Makes the one function through which every untrusted process is started. */
export function createRunner(sandbox: Sandbox, gateway = new Gateway()): RunUntrusted {
  return async (untrusted, signal) => {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const runId = randomUUID();
    const tmp = await mkdtemp(join(tmpdir(), "cs-run-"));
    let launch: Launch;
    let passage: Passage | undefined;
    try {
      const confinement = confine(untrusted, sandbox, runId, tmp);
      const { network } = untrusted;
      if (!confinement.network && typeof network === "object")
        passage = await gateway.open(network, confinement.env);
      const env = passage?.env ?? (confinement.network ? confinement.env : withoutProxy(confinement.env));
      launch = await sandbox.prepare({ ...confinement, env });
    } catch (error) {
      await rm(tmp, { recursive: true, force: true });
      throw error;
    }
    let result: Omit<ProcessResult, "durationMs">;
    let networkTrouble: string | undefined;
    try {
      result = await supervise(untrusted, { launch, passage, runId, tmp }, signal);
    } finally {
      launch.release?.();
      networkTrouble = passage?.close();
    }
    return {
      ...result,
      ...(networkTrouble && !succeeded(result.ending) && { networkTrouble }),
      durationMs: Math.round(performance.now() - startedAt),
    };
  };
}

function confine(untrusted: UntrustedProcess, sandbox: Sandbox, runId: string, tmp: string): Confinement {
  const { cwd, home, env, writable, readable, network } = untrusted;
  return {
    cwd,
    home,
    tmp,
    writable: distinctPaths([...writable, home, tmp]),
    readable: distinctPaths(readable),
    // `checkNetworks` has made sure that the operator accepts a sandbox that cannot seal.
    network: network !== "off" && (network?.open === true || !canSeal(sandbox)),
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

async function supervise(
  untrusted: UntrustedProcess,
  { launch, passage, runId, tmp }: { launch: Launch; passage?: Passage; runId: string; tmp: string },
  signal: AbortSignal,
): Promise<Omit<ProcessResult, "durationMs">> {
  const output = new Output(START_NOTICE, untrusted.onLine, untrusted.onStderrLine);
  const reaper = startReaper(runId, tmp, launch);
  let child: Child | undefined;
  let ending: Ending;
  try {
    signal.throwIfAborted();
    child = startChild(untrusted, { ...launch, passage }, output, signal);
    if (child.pid !== undefined) reaper.watch(child.pid);
    ending = await child.ending;
  } finally {
    await reaper.reap().finally(() => child?.close());
  }
  signal.throwIfAborted();

  const printed = output.finish();
  if (!output.started && ending.kind === "exit" && !succeeded(ending)) {
    const cause = printed.tail.trim() || `the sandbox ${describeEnding(ending)}`;
    return { ...printed, ending: { kind: "not-started", cause } };
  }
  return { ...printed, ending: launch.foldsSignals ? unfoldSignal(ending) : ending };
}
