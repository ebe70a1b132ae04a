import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import type { Closers } from "../src/service/closers.js";

const MAIN = join(import.meta.dirname, "../dist/cli/main.js");

export interface ServiceProcess {
  url: string;
  /** Throws, with the end of its output, if the service has exited. */
  checkAlive(): void;
  /** The most memory that it has ever had resident, by the kernel's own count. */
  peakBytes(): Promise<number>;
}

/** The built service, started as an operator would start it. */
export async function startServiceProcess(configFile: string, closers: Closers): Promise<ServiceProcess> {
  const child = execa(process.execPath, [MAIN, "serve", "--config", configFile], {
    env: { PATH: process.env.PATH },
    extendEnv: false,
    reject: false,
    buffer: false,
    all: true,
  });
  closers.add(async () => {
    child.kill();
    await child;
  });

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

  return {
    url,
    checkAlive() {
      if (child.exitCode !== null || child.signalCode !== null) throw exited();
    },
    async peakBytes() {
      const [, kibibytes] =
        /^VmHWM:\s+(\d+) kB$/m.exec(await readFile(`/proc/${child.pid}/status`, "utf8")) ?? [];
      if (!kibibytes) throw exited();
      return Number(kibibytes) * 1024;
    },
  };
}
