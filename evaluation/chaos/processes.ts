import { readdirSync, readFileSync, readlinkSync } from "node:fs";

export interface Process {
  pid: number;
  cwd: string;
  command: string;
}

/** Undefined for a process that has ended, even if nobody has waited for it, or that is another user's. */
export function processOf(pid: number): Process | undefined {
  try {
    const cwd = readlinkSync(`/proc/${pid}/cwd`);
    return { pid, cwd, command: readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") };
  } catch (error) {
    if (error instanceof Error && /^(?:ENOENT|ESRCH|EACCES|EPERM)/.test(error.message)) return undefined;
    throw error;
  }
}

/** Those that work under `dir`, or were given a path under it. */
export function processesUnder(dir: string): Process[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => processOf(Number(name)) ?? [])
    .filter(({ cwd, command }) => `${cwd}/`.startsWith(`${dir}/`) || command.includes(`${dir}/`));
}
