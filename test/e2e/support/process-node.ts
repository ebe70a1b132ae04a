import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { until } from "./until.js";
import type { World } from "./world.js";

const ROOT = join(import.meta.dirname, "../../..");

/** `countersign serve` as a process of its own, which a test can signal. */
export function serve(world: World, ...args: string[]) {
  return serveWith([process.execPath, "--import", "tsx", "src/cli/main.ts"], ROOT, world, args);
}

/** The same, on a machine whose clock is ahead by the milliseconds in the file `clock` of the world's folder. */
export function serveWithWrongClock(world: World, ...args: string[]) {
  const shim = `${pathToFileURL(join(import.meta.dirname, "wrong-clock.js")).href}?${join(world.dir, "clock")}`;
  const program = [process.execPath, "--import", shim, "--import", "tsx", "src/cli/main.ts"];
  return serveWith(program, ROOT, world, args);
}

export async function serveWith(
  [program, ...leading]: string[],
  cwd: string,
  world: World,
  args: string[] = [],
) {
  const child = execa(program!, [...leading, "serve", "--config", world.configFile, ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    extendEnv: false,
    reject: false,
    // The service has a deadline of its own, and on a busy machine execa's five seconds come first.
    forceKillAfterDelay: false,
    all: true,
  });
  // It must outlive the last look at the world, which waits for the queues to empty.
  world.closers.add(async () => {
    child.kill("SIGKILL");
    await child;
  });
  let output = "";
  child.all.on("data", (chunk) => {
    output += chunk;
    world.logs.push(String(chunk));
  });
  const [, url = ""] = await until("the node to listen", () => /"url":"([^"]+)".*"listening"/.exec(output));
  return {
    url,
    signal: (name: NodeJS.Signals) => child.kill(name),
    /** Resolves with the exit code. */
    async end(signal: NodeJS.Signals) {
      child.kill(signal);
      return (await child).exitCode;
    },
  };
}
