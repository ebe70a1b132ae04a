import { readdir, readFile } from "node:fs/promises";
import { join, resolve as resolvePath } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import type { Closers } from "../../src/service/closers.js";

const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");

export interface ServiceProcess {
  url: string;
  pid: number;
  /** Throws, with the end of its output, if the service has exited. */
  checkAlive(): void;
  /** The most memory that it has ever had resident, by the kernel's own count. */
  peakBytes(): Promise<number>;
  residentBytes(): Promise<number>;
  /** Of all its threads, and none of its children. */
  cpuMs(): Promise<number>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** The built service, started as an operator would start it. */
export function startServiceProcess(
  configFile: string,
  closers: Closers,
  { role = "all", profile }: { role?: string; profile?: string } = {},
): Promise<ServiceProcess> {
  const profiling = profile === undefined ? [] : ["--cpu-prof", `--cpu-prof-dir=${resolvePath(profile)}`];
  return startServer([...profiling, MAIN, "serve", "--config", configFile, "--role", role], closers);
}

/** Any Node program that logs its address as the service does. */
export async function startServer(args: string[], closers: Closers): Promise<ServiceProcess> {
  const child = execa(process.execPath, args, {
    env: { PATH: process.env.PATH },
    extendEnv: false,
    reject: false,
    buffer: false,
    all: true,
  });
  async function stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    child.kill(signal);
    await child;
  }
  closers.add(stop);

  let tail = "";
  const exited = (): Error => new Error(`the service exited:\n${tail}`);
  const url = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.all })
      .on("line", (line) => {
        tail = `${tail}${line}\n`.slice(-2000);
        const [, address] = /"url":"([^"]+)".*"listening"/.exec(line) ?? [];
        if (address) resolve(address);
      })
      .on("close", () => reject(exited()));
  });

  async function bytesOf(field: string): Promise<number> {
    const status = await readFile(`/proc/${child.pid}/status`, "utf8");
    const [, kibibytes] = new RegExp(`^${field}:\\s+(\\d+) kB$`, "m").exec(status) ?? [];
    if (!kibibytes) throw exited();
    return Number(kibibytes) * 1024;
  }

  return {
    url,
    pid: child.pid ?? NaN,
    stop,
    checkAlive() {
      if (child.exitCode !== null || child.signalCode !== null) throw exited();
    },
    peakBytes: () => bytesOf("VmHWM"),
    residentBytes: () => bytesOf("VmRSS"),
    async cpuMs() {
      const threads = `/proc/${child.pid}/task`;
      let nanoseconds = 0;
      for (const thread of await readdir(threads))
        nanoseconds += Number.parseInt(await readFile(join(threads, thread, "schedstat"), "utf8"));
      return nanoseconds / 1e6;
    },
  };
}

/** The CPU time of a process and of all its descendants that have ended. */
export async function cpuMsWithChildren(pid: number): Promise<number> {
  const stat = await readFile(`/proc/${pid}/stat`, "utf8");
  // utime, stime, cutime and cstime, in ticks of 10 ms.
  const ticks = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 16);
  return ticks.reduce((sum, count) => sum + Number(count) * 10, 0);
}
