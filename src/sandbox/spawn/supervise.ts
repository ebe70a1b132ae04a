import { allFinished } from "../../common/all-finished.js";
import type { RunLimits } from "../limits/limits.js";
import type { Watcher } from "../limits/watcher.js";
import type { GatewaySession } from "../network/gateway.js";
import {
  describeEnding,
  type Ending,
  type ProcessResult,
  succeeded,
  type UntrustedProcess,
} from "../process.js";
import type { Launch } from "../sandbox.js";
import { type Child, START_MARKER, startChild } from "./child.js";
import { signalFromExitCode } from "./ending.js";
import { Output } from "./output.js";
import { startReaper } from "./reaper.js";
import { signalGroup } from "./run-program.js";

interface PreparedRun {
  launch: Launch;
  gatewaySession: GatewaySession | undefined;
  runId: string;
  tmp: string;
  watcher: Watcher;
  /** The folders that count towards the disk limit. */
  folders: readonly string[];
}

/** Starts a run that has been prepared, and returns once none of its processes is left. */
export async function supervise(
  untrusted: UntrustedProcess,
  { launch, gatewaySession, runId, tmp, watcher, folders }: PreparedRun,
  signal: AbortSignal,
): Promise<Omit<ProcessResult, "durationMs">> {
  const output = new Output(START_MARKER, untrusted.onLine, untrusted.onStderrLine);
  const reaper = startReaper(runId, tmp, launch);
  const excess = (limit: keyof RunLimits): Ending => ({ kind: "limit", limit, most: watcher.limits[limit] });
  let child: Child | undefined;
  let endWatch: (() => Promise<boolean>) | undefined;
  let leftTooMuch: boolean | undefined;
  let ending: Ending;
  try {
    signal.throwIfAborted();
    child = startChild(untrusted, { ...launch, gatewaySession }, output, signal);
    const { pid: leader, ending: ownEnding } = child;
    ending = await new Promise<Ending>((end, fail) => {
      ownEnding.then(end, fail);
      if (leader === undefined) return;
      reaper.watch(leader);
      const foldersInMemory = (): readonly string[] => (output.started && launch.foldersInMemory) || [];
      const stop = (limit: keyof RunLimits): void => end(excess(limit));
      endWatch = watcher.watch({ leader, folders, foldersInMemory, stop, fail });
    });
    // Skip the two-second grace period, in which the run would use still more.
    if (ending.kind === "limit") signalGroup(leader, "SIGKILL");
  } finally {
    [leftTooMuch] = await allFinished(
      endWatch?.() ?? Promise.resolve(false),
      reaper.reap().finally(() => child?.close()),
    );
  }
  signal.throwIfAborted();

  const printed = output.finish();
  if (leftTooMuch && ending.kind !== "limit") return { ...printed, ending: excess("disk") };
  if (!output.started && ending.kind === "exit" && !succeeded(ending)) {
    const cause = printed.tail.trim() || `the sandbox ${describeEnding(ending)}`;
    return { ...printed, ending: { kind: "not-started", cause } };
  }
  return { ...printed, ending: launch.signalsAsExitCodes ? signalFromExitCode(ending) : ending };
}
