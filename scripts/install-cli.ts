import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { findProgram } from "../src/agents/program.js";
import { isOlder } from "../src/agents/version.js";
import { SetupError } from "../src/common/errors.js";
import type { Cli } from "./agent-clis.js";

const CACHE = resolve(import.meta.dirname, "../.cache/agents");

/** Returns the path of the program. Install scripts are the vendor's code too, so they run `isolated`. */
export async function install(
  cli: Cli,
  isolated: (command: [string, ...string[]]) => Promise<number>,
): Promise<string> {
  const folder = await cached(`${cli.program}-${cli.version}`, async (prefix) => {
    const npm = process.env.npm_execpath;
    if (!npm) throw new SetupError("Start the agent tests with `npm run test:agents`.");
    const flags = ["--prefix", prefix, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
    await execa("npm", ["install", ...flags, `${cli.package}@${cli.version}`], { stdio: "inherit" });
    const code = await isolated(["node", npm, "rebuild", "--offline", "--prefix", prefix, cli.package]);
    if (code !== 0) throw new SetupError(`The install script of ${cli.package} exited with code ${code}.`);
  });
  return join(folder, "node_modules/.bin", cli.program);
}

/** The running Node, or one from conda-forge where that is too old for the CLI. */
export async function nodeFor({ program, node }: Cli): Promise<string> {
  if (node === undefined || !isOlder(process.versions.node, node)) return process.execPath;
  return condaNode(node, program);
}

/** The newest Node of that major version, and at least that version. `user` is what needs it. */
export async function condaNode(node: string, user: string): Promise<string> {
  const folder = await cached(`node-${node}`, async (prefix) => {
    const micromamba = findProgram("micromamba", {}, process.env);
    if (!micromamba) {
      throw new SetupError(
        `${user} needs Node ${node}. Install micromamba, which fetches it from conda-forge.`,
      );
    }
    const wanted = `nodejs>=${node},<${Number.parseInt(node) + 1}`;
    const flags = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    await execa(micromamba, ["create", ...flags, wanted], { stdio: "inherit" });
  });
  return join(folder, "bin/node");
}

/** Fills a folder of the cache once, however many runs want it at the same time. */
async function cached(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  const complete = join(folder, ".installed");
  await mkdir(CACHE, { recursive: true });
  // The lock lasts until the holder's stdin closes, which it does even if this process is killed.
  const holder = execa("flock", [`${folder}.lock`, "sh", "-c", "echo held && exec cat"]);
  try {
    await Promise.race([once(holder.stdout, "data"), holder]);
    if (existsSync(complete)) return folder;
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(complete, "");
    return folder;
  } finally {
    holder.stdin.end();
    await holder;
  }
}
