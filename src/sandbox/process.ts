import type { Readable } from "node:stream";
import { formatDuration } from "../common/units.js";
import { describeExcess, type RunLimits } from "./limits/limits.js";
import type { NetworkAccess } from "./network/access.js";
import type { SharedNetwork } from "./network/shared-network.js";

/** A program that runs code nobody has reviewed: an agent, a setup, a check, or git in their checkout. */
export interface UntrustedProcess {
  argv: readonly [string, ...string[]];
  cwd: string;
  /** Becomes `HOME`, and is writable. */
  home: string;
  /** Added to a small allow-list of the service's own variables. */
  env: Readonly<Record<string, string>>;
  /** Paths that the process may change, besides its home. */
  writable: readonly string[];
  /** Paths that the process may read, besides the system and the toolchain. */
  readable: readonly string[];
  /** Undefined: none is needed. `off`: none is allowed, and a sandbox that cannot enforce that throws. */
  network?: NetworkAccess | "off";
  /** Takes the place of the run's private loopback. Only one run in it at a time may use the gateway. */
  sharedNetwork?: SharedNetwork;
  /** Skips the disk limit, for a process that saves a run's files however large they are. */
  anyDiskUse?: boolean;
  /** Pass a stream to talk to the running process. Once it is destroyed, the process has a second to exit. */
  stdin?: string | Readable;
  deadlineMs: number;
  /** Ends the process as SIGTERM would. Unlike an abort, this returns its result. */
  stop?: AbortSignal;
  /** Ends the process once it has printed nothing for this long. */
  silenceMs?: number;
  /** Receives each line of stdout as it is printed. Lines over the size limit are left out. */
  onLine?: (line: string) => void;
  /** The same for stderr. */
  onStderrLine?: (line: string) => void;
}

export type Ending =
  | { kind: "exit"; code: number }
  | { kind: "signal"; signal: string }
  | { kind: "deadline"; afterMs: number }
  | { kind: "silence"; afterMs: number }
  | { kind: "limit"; limit: keyof RunLimits; most: number }
  | { kind: "lingered" }
  | { kind: "daemonized" }
  | { kind: "lost-service"; name: string; cause: string }
  | { kind: "not-started"; cause: string };

export interface ProcessResult {
  ending: Ending;
  /** The start of stdout, up to the size limit. */
  stdout: string;
  stdoutCut: boolean;
  /** The end of stdout and stderr together, in the order printed. */
  tail: string;
  durationMs: number;
  /** For a failed process: sentences that say what it could not reach. */
  networkTrouble?: string;
}

/** Settles only once no process of the tree is left. An abort kills the tree and throws the signal's reason. */
export type RunUntrusted = (process: UntrustedProcess, signal: AbortSignal) => Promise<ProcessResult>;

export function succeeded(ending: Ending): boolean {
  return ending.kind === "exit" && ending.code === 0;
}

export function describeFailure(subject: string, { ending, networkTrouble }: ProcessResult): string {
  return `${subject} ${describeEnding(ending)}. ${networkTrouble ?? ""}`.trimEnd();
}

/** Completes a sentence about the process, such as "The worker …". */
export function describeEnding(ending: Ending): string {
  switch (ending.kind) {
    case "exit":
      return `exited with code ${ending.code}`;
    case "signal":
      return `was killed by ${ending.signal}`;
    case "deadline":
      return `timed out after ${formatDuration(ending.afterMs)}`;
    case "silence":
      return `was stopped after ${formatDuration(ending.afterMs)} without output`;
    case "limit":
      return `was stopped, as ${describeExcess(ending.limit, ending.most)}`;
    case "lingered":
      return "was stopped, as it did not exit after its input closed";
    case "daemonized":
      return "exited with code 0, but must stay in the foreground";
    case "lost-service":
      return `lost the service ${ending.name}, which ${ending.cause}`;
    case "not-started":
      return `could not be started: ${ending.cause}`;
  }
}
