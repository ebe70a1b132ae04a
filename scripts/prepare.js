// Runs before anything is installed, so it imports only what Node ships.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";

/** Checks the tools, and installs the dependencies unless they are those of the lockfile. */
export async function prepare() {
  requireVersion("Node.js", process.versions.node, 20, 19, "https://nodejs.org");
  const git = spawnSync("git", ["--version"], { encoding: "utf8" });
  requireVersion("git", git.stdout ?? "", 2, 38, "https://git-scm.com/downloads");
  if (isInstalled()) return;
  console.error("Installing dependencies…");
  // No dependency needs its install script, and ours would come back here. `npm install --global` passes its flag down.
  await run("npm", ["ci", "--include=dev", "--ignore-scripts", "--global=false", "--no-audit", "--no-fund"]);
}

export function isBuilt() {
  const sources = readdirSync("src", { recursive: true, encoding: "utf8" }).map((path) => join("src", path));
  const inputs = ["src", ...sources, "tsconfig.json", "tsconfig.build.json", "package-lock.json"];
  const builtAt = modifiedAt("dist/cli/main.js");
  return inputs.every((path) => modifiedAt(path) < builtAt);
}

export async function buildIfStale() {
  if (isBuilt()) return;
  console.error("Building…");
  // Output from a failed build would pass for a fresh one next time.
  await run("npm", ["run", "--silent", "build", "--", "--noEmitOnError"]);
}

/**
 * Runs a program in the foreground and passes signals on to it. Returns only if it succeeded and was
 * not told to stop; otherwise this process ends with the program's status.
 * @param {string} program
 * @param {string[]} args
 */
export async function run(program, args) {
  const child = spawn(program, args, { stdio: "inherit" });
  let interrupted = false;

  /** @param {NodeJS.Signals} signal */
  function forward(signal) {
    interrupted = true;
    // A terminal sends Ctrl-C to the child as well, which would take a second one as "stop at once".
    if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill(signal);
  }

  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.on(signal, forward);
  /** @type {number} */
  const status = await new Promise((resolve) => {
    child.once("error", (error) => fail(`Could not run ${program}: ${error.message}`));
    child.once("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  });
  for (const signal of signals) process.off(signal, forward);
  if (status !== 0 || interrupted) process.exit(status);
}

/**
 * @param {string} tool
 * @param {string} reported What the tool says of its version; empty if it is missing.
 * @param {number} major
 * @param {number} minor
 * @param {string} source
 */
function requireVersion(tool, reported, major, minor, source) {
  const [found = "none", foundMajor, foundMinor] = /(\d+)\.(\d+)\S*/.exec(reported) ?? [];
  if (Number(foundMajor) > major || (Number(foundMajor) === major && Number(foundMinor) >= minor)) return;
  fail(
    `Countersign needs ${tool} ${major}.${minor} or newer, and found ${found}. Install it from ${source}.`,
  );
}

/** Compares contents, not times: switching branches touches the lockfile without changing it. */
function isInstalled() {
  const record = "node_modules/.package-lock.json";
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional),
  );
}

/**
 * @param {string} lockfile
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, "utf8")).packages;
}

/** @param {string} path */
function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** @param {string} message */
export function fail(message) {
  console.error(message);
  process.exit(2);
}
