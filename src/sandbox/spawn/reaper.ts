import { spawn } from "node:child_process";
import type { Launch } from "../sandbox.js";

/** Holds the run's id. Descendants inherit it, which identifies those that left the session. */
export const RUN_VARIABLE = "COUNTERSIGN_RUN";

// A separate process that acts when its stdin closes, so cleanup also happens if the service is killed. It is a shell
// script because it starts for every sandboxed git command, and must start fast.
const SCRIPT = String.raw`
marker=$1 tmp=$2 uid=$3 spare=$4
shift 4
trap '' HUP INT TERM PIPE
read -r leader
read -r _

members() {
  if [ ! -e /proc/self/stat ]; then
    [ -z "$leader" ] || pgrep -g "$leader"
    return
  fi
  files=$(
    grep -lsF "$marker" /proc/[0-9]*/environ
    [ -z "$leader" ] || grep -lsE "\) [^ZX] [0-9]+ [0-9]+ $leader [^)]*$" /proc/[0-9]*/stat
    [ -z "$uid" ] || grep -lsE "^Uid:[[:space:]]$uid[[:space:]]" /proc/[0-9]*/status |
      xargs -r grep -lsE '^State:[[:space:]][^ZX]'
  )
  [ -z "$files" ] || echo "$files" | cut -d/ -f3 | sort -u
}

pids=$(members)
for pid in $pids; do
  [ "$spare$pid" = "yes$leader" ] || kill -s TERM "$pid" 2>/dev/null
done
# Two seconds of grace, then up to five of SIGKILL.
round=0
while [ -n "$pids" ] && [ $((round += 1)) -le 140 ]; do
  [ "$round" -le 40 ] || kill -s KILL $pids 2>/dev/null
  sleep 0.05
  pids=$(members)
done

"$@"
status=$?
rmdir "$tmp" 2>/dev/null || { chmod -R u+rwX "$tmp"; rm -rf "$tmp"; }
[ -z "$pids" ] || pids=$(members)
[ -z "$pids" ] || { echo "these processes outlived SIGKILL:" $pids >&2; exit 1; }
exit $status
`;

export interface Reaper {
  /** Names the first process of the run, which leads its own session. */
  watch(leader: number): void;
  /** Ends every process of the run, runs the sandbox's clean-up and removes the temporary directory. */
  reap(): Promise<void>;
}

export function startReaper(runId: string, tmp: string, launch: Launch): Reaper {
  const args = [`${RUN_VARIABLE}=${runId}`, tmp, `${launch.uid ?? ""}`, launch.spareLeader ? "yes" : "no"];
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "countersign-reaper", ...args, ...(launch.cleanup ?? [])], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}`, LC_ALL: "C" },
    detached: true,
    stdio: ["pipe", "ignore", "pipe"],
  });
  let errors = "";
  const succeeded = new Promise<boolean>((settle) => {
    shell.once("close", (code) => settle(code === 0));
    shell.on("error", (error) => (errors += error.message));
  });
  // There are no pipes once the system has run out of descriptors.
  shell.stdin?.on("error", (error) => (errors += error.message));
  shell.stderr?.on("data", (chunk: Buffer) => (errors += chunk.toString()));
  return {
    watch(leader) {
      shell.stdin?.write(`${leader}\n`);
    },
    async reap() {
      shell.stdin?.end();
      if (await succeeded) return;
      throw new Error(
        `Could not clean up after a run: ${errors.trim() || (shell.signalCode ?? shell.exitCode)}`,
      );
    },
  };
}
