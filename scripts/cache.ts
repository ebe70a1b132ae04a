// Programs that the tests and the demo need, installed into the project's .cache.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { SetupError } from "../src/common/errors.js";
import { findProgram } from "../src/sandbox/filesystem/paths.js";

const CACHE = resolve(import.meta.dirname, "../.cache");

/** Fills a folder of the cache once, however many runs want it at the same time. */
export async function cached(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  const complete = join(folder, ".installed");
  await mkdir(dirname(folder), { recursive: true });
  return withLock(`${folder}.lock`, async () => {
    if (existsSync(complete)) return folder;
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(complete, "");
    return folder;
  });
}

/** macOS has no `flock`, so there the action runs without a lock. */
async function withLock<T>(file: string, action: () => Promise<T>): Promise<T> {
  if (!findProgram("flock")) return action();
  // The lock lasts until the holder's stdin closes, which it does even if this process is killed.
  const holder = execa("flock", [file, "sh", "-c", "echo held && exec cat"]);
  try {
    await Promise.race([once(holder.stdout, "data"), holder]);
    return await action();
  } finally {
    holder.stdin.end();
    await holder;
  }
}

/** Runs none of the package's install scripts. */
export async function installFromNpm(prefix: string, wanted: string): Promise<void> {
  const flags = ["--prefix", prefix, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
  await execa("npm", ["install", ...flags, wanted], { stdio: "inherit" });
}

/** `need` is a sentence that says who needs what. */
export async function installFromConda(prefix: string, wanted: string[], need: string): Promise<void> {
  const micromamba = findProgram("micromamba");
  if (!micromamba) throw new SetupError(`${need} Install micromamba, which fetches it from conda-forge.`);
  console.error(`Fetching ${wanted.join(", ")} from conda-forge…`);
  const flags = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  await execa(micromamba, ["create", ...flags, ...wanted], { stdio: "inherit" });
}
