// Polling sees an exceeded limit up to half a second late. A cgroup for each run enforces limits exactly.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { execaSync } from "execa";
import { messageOf } from "../../common/errors.js";
import { type RunLimits, THREADS_PER_PROCESS } from "./limits.js";
import { ProcessTable, unlessGone } from "./process-table.js";

const SERVICE = "countersign-service";
const RUN = "countersign-run-";
const JOIN = 'echo $$ > "$1/cgroup.procs" && shift && exec "$@"';
const TIMEOUT_MS = 10_000;

export interface Cgroup {
  /** Goes in front of the sandbox's command. */
  prefix: string[];
  /** Call once no process is left. Returns the limit that the run hit, if any. */
  remove(): "memory" | "processes" | undefined;
}

/**
 * Makes the service's cgroup (v2) the parent of its runs' cgroups. This needs a cgroup that the service has to itself,
 * as under systemd's `Delegate=yes`.
 */
export function claimCgroup(own = ownCgroup()): { parent: string } | { problem: string } {
  if (own === undefined) return { problem: "cgroup v2 is not available" };
  const parent = basename(own) === SERVICE ? dirname(own) : own;
  try {
    if (!["memory", "pids"].every((name) => wordsOf(parent, "cgroup.controllers").includes(name)))
      return { problem: "the service's cgroup lacks the memory or the pids controller" };
    const members = wordsOf(parent, "cgroup.procs").map(Number);
    const ours = [process.pid, ...new ProcessTable().descendantsOf(process.pid).map(({ pid }) => pid)];
    if (members.some((pid) => !ours.includes(pid)))
      return { problem: "the service shares its cgroup with other programs" };
    if (isUndelegatedUnit(parent)) return { problem: "the service's systemd unit lacks Delegate=yes" };
    // A cgroup that limits its children can hold no process itself.
    mkdirSync(join(parent, SERVICE), { recursive: true });
    for (const pid of members)
      unlessGone(() => writeFileSync(join(parent, SERVICE, "cgroup.procs"), `${pid}`));
    writeFileSync(join(parent, "cgroup.subtree_control"), "+memory +pids");
    for (const name of readdirSync(parent).filter((one) => one.startsWith(RUN)))
      if (wordsOf(join(parent, name), "cgroup.procs").length === 0) rmdirSync(join(parent, name));
    return { parent };
  } catch (error) {
    return { problem: `the service's cgroup is not delegated to it (${messageOf(error)})` };
  }
}

export function createCgroup(parent: string, runId: string, { memory, processes }: RunLimits): Cgroup {
  const path = join(parent, `${RUN}${runId}`);
  mkdirSync(path);
  const settings = {
    "memory.max": memory,
    "memory.oom.group": 1,
    "pids.max": processes * THREADS_PER_PROCESS,
    // A kernel without swap has no such file.
    ...(existsSync(join(path, "memory.swap.max")) && { "memory.swap.max": 0 }),
  };
  try {
    for (const [name, value] of Object.entries(settings))
      writeFileSync(join(path, name), value === Infinity ? "max" : `${value}`);
  } catch (error) {
    rmdirSync(path);
    throw error;
  }
  const happened = (file: string, event: string): boolean => {
    const words = wordsOf(path, file);
    return Number(words[words.indexOf(event) + 1]) > 0;
  };
  return {
    prefix: ["/bin/sh", "-c", JOIN, "countersign-cgroup", path],
    remove() {
      const [memoryMet, processesMet] = [happened("memory.events", "oom"), happened("pids.events", "max")];
      // The kernel may still be clearing away the last process. The next start removes what is left.
      if (!happened("cgroup.events", "populated")) rmdirSync(path);
      return memoryMet ? "memory" : processesMet ? "processes" : undefined;
    },
  };
}

/**
 * Root, and a user's own units, can write to a cgroup that was never delegated. But systemd would then stop the whole
 * service when the kernel kills one run for its memory.
 */
function isUndelegatedUnit(cgroup: string): boolean {
  const unit = basename(cgroup);
  if (!/\.(?:service|scope)$/.test(unit)) return false;
  const manager = /\/user@\d+\.service\//.test(cgroup) ? "--user" : "--system";
  const args = [manager, "show", "--property=Delegate", "--value", "--", unit];
  return execaSync("systemctl", args, { timeout: TIMEOUT_MS }).stdout !== "yes";
}

function ownCgroup(): string | undefined {
  if (!existsSync("/sys/fs/cgroup/cgroup.controllers")) return undefined;
  const [, path] = /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8")) ?? [];
  return path && join("/sys/fs/cgroup", path);
}

function wordsOf(cgroup: string, file: string): string[] {
  return readFileSync(join(cgroup, file), "utf8").split(/\s+/).filter(Boolean);
}
