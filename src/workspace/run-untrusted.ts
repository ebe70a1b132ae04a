import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { START_NOTICE, startChild, type Child } from "./child.js";
import { unfoldSignal } from "./ending.js";
import { inheritedEnvironment, mavenEnvironment } from "./environment.js";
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
import type { Confinement, Launch, Sandbox } from "./sandbox/sandbox.js";

/** Makes the one function through which every untrusted process is started. */
export function createRunner(sandbox: Sandbox): RunUntrusted {
  return async (untrusted, signal) => {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const runId = randomUUID();
    const tmp = await mkdtemp(join(tmpdir(), "cs-run-"));
    let launch: Launch;
    try {
      launch = await sandbox.prepare(confine(untrusted, runId, tmp));
    } catch (error) {
      await rm(tmp, { recursive: true, force: true });
      throw error;
    }
    try {
      const result = await supervise(untrusted, { launch, runId, tmp }, signal);
      return { ...result, durationMs: Math.round(performance.now() - startedAt) };
    } finally {
      launch.release?.();
    }
  };
}

function confine(untrusted: UntrustedProcess, runId: string, tmp: string): Confinement {
  const { cwd, home, env, writable, readable, network = true } = untrusted;
  return {
    cwd,
    home,
    tmp,
    writable: distinctPaths([...writable, home, tmp]),
    readable: distinctPaths(readable),
    network,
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
  { launch, runId, tmp }: { launch: Launch; runId: string; tmp: string },
  signal: AbortSignal,
): Promise<Omit<ProcessResult, "durationMs">> {
  const output = new Output(START_NOTICE, untrusted.onLine, untrusted.onStderrLine);
  const reaper = startReaper(runId, tmp, launch);
  let child: Child | undefined;
  let ending: Ending;
  try {
    signal.throwIfAborted();
    child = startChild(untrusted, launch, output, signal);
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
