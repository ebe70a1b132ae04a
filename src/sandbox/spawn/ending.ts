import { constants } from "node:os";
import type { Ending } from "../process.js";

// Not every signal: git exits with 129 for wrong usage, which would read as SIGHUP.
const FATAL_SIGNALS = [
  "SIGINT",
  "SIGQUIT",
  "SIGILL",
  "SIGTRAP",
  "SIGABRT",
  "SIGBUS",
  "SIGFPE",
  "SIGKILL",
  "SIGSEGV",
  "SIGPIPE",
  "SIGTERM",
  "SIGXCPU",
  "SIGXFSZ",
] as const;

/** Converts exit code 128 + N to signal N, which is how a wrapping process reports a signal. */
export function signalFromExitCode(ending: Ending): Ending {
  if (ending.kind !== "exit") return ending;
  const signal = FATAL_SIGNALS.find((name) => 128 + constants.signals[name] === ending.code);
  return signal ? { kind: "signal", signal } : ending;
}
