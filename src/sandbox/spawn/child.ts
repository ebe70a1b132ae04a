import { execa } from "execa";
import type { GatewaySession } from "../network/gateway.js";
import type { Ending, UntrustedProcess } from "../process.js";
import type { Launch } from "../sandbox.js";
import type { Output } from "./output.js";

export const START_MARKER = "countersign: starting the program";
/** How long to go on reading pipes that a process which escaped the reaper still holds. */
const DRAIN_MS = 1000;
/** How long a process gets to save its state and exit, once a conversation with it is over. */
const LINGER_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

// Runs inside the sandbox, the only place to tell whether the program exists. A failure before the start marker is the
// sandbox's or the service's; a later one is the program's. The OOM score makes the kernel kill the run before the
// service or its Redis.
const ENTER = `
export HOME="$1"
{ echo 500 > /proc/self/oom_score_adj; } 2>/dev/null
cd "$2" 2>/dev/null || { printf 'cannot enter the directory %s\\n' "$2" >&2; exit 1; }
unset OLDPWD
shift 2
case $1 in
  */*) [ -f "$1" ] && [ -x "$1" ] ;;
  *) command -v -- "$1" >/dev/null ;;
esac || { printf '%s was not found, or is not executable\\n' "$1" >&2; exit 1; }
printf '${START_MARKER}' >&2
exec "$@"
`;

export interface Child {
  pid: number | undefined;
  /** Settles with the first reason to end the run. The tree may still be alive. */
  ending: Promise<Ending>;
  /** Reads what is left in the pipes. Throws what `onLine` threw, if it did. */
  close(): Promise<void>;
}

/** Starts the first process of a run, in a session of its own. */
export function startChild(
  untrusted: UntrustedProcess,
  { gatewaySession, ...launch }: Launch & { gatewaySession?: GatewaySession },
  output: Output,
  signal: AbortSignal,
): Child {
  const { argv, cwd, home, stdin = "", deadlineMs, silenceMs, stop } = untrusted;
  const [program, ...leading] = [...launch.prefix, "/bin/sh"];
  const child = execa(program, [...leading, "-c", ENTER, "countersign", home, cwd, ...argv], {
    // The launcher runs unconfined, so it must not start among untrusted files.
    cwd: "/",
    env: launch.env,
    extendEnv: false,
    ...(typeof stdin === "string" && { input: stdin }),
    ipc: gatewaySession !== undefined,
    serialization: "json",
    buffer: false,
    detached: true,
    reject: false,
  });
  gatewaySession?.attach(child);

  const timers: NodeJS.Timeout[] = [];
  const closed = new AbortController();
  let readFailure: { error: unknown } | undefined;
  const ending = new Promise<Ending>((end, fail) => {
    function limit(kind: "deadline" | "silence", afterMs: number): NodeJS.Timeout {
      const timer = setTimeout(() => end({ kind, afterMs }), Math.min(afterMs, LONGEST_TIMER_MS));
      timers.push(timer);
      return timer;
    }
    if (child.pid === undefined) {
      void child.then(({ code }) => end({ kind: "not-started", cause: `the system refused it (${code})` }));
      return;
    }
    limit("deadline", deadlineMs);
    const silence = silenceMs === undefined ? undefined : limit("silence", silenceMs);
    if (typeof stdin !== "string") {
      stdin.pipe(child.stdin);
      stdin.once("close", () => {
        child.stdin.end();
        if (!closed.signal.aborted) timers.push(setTimeout(() => end({ kind: "lingered" }), LINGER_MS));
      });
    }
    function read(add: () => void): void {
      silence?.refresh();
      try {
        if (!readFailure) add();
      } catch (error) {
        readFailure = { error };
        fail(error);
      }
    }
    child.stderr.on("data", (chunk: Buffer) => read(() => output.addStderr(chunk)));
    child.stdout.on("data", (chunk: Buffer) => read(() => output.addStdout(chunk)));
    child.once("exit", (code, name) =>
      end(code === null ? { kind: "signal", signal: `${name}` } : { kind: "exit", code }),
    );
    const onStop = (): void => end({ kind: "signal", signal: "SIGTERM" });
    if (stop?.aborted) onStop();
    stop?.addEventListener("abort", onStop, { signal: closed.signal });
    signal.addEventListener("abort", () => fail(signal.reason), { signal: closed.signal });
  });

  async function close(): Promise<void> {
    closed.abort();
    await Promise.race([child, new Promise((drained) => timers.push(setTimeout(drained, DRAIN_MS)))]);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    for (const timer of timers) clearTimeout(timer);
    if (readFailure) throw readFailure.error;
  }
  return { pid: child.pid, ending, close };
}
