// The package managers that `npm run test:tools` sends through the gateway, and the linter for the GitHub Action.
import { dirname, join } from "node:path";
import { findProgram } from "../src/sandbox/filesystem/paths.js";
import { cached, installFromConda, installFromNpm } from "./cache.js";

const folderFor = (wanted: string): string => `tools/${wanted.replace(/[^\w.]+/g, "-").replace(/^-/, "")}`;

async function fromNpm(wanted: string): Promise<string> {
  const folder = await cached(folderFor(wanted), (prefix) => installFromNpm(prefix, wanted));
  return join(folder, "node_modules/.bin");
}

async function fromConda(wanted: string): Promise<string> {
  const folder = await cached(folderFor(wanted), (prefix) =>
    installFromConda(prefix, [wanted], `These tests need ${wanted}.`),
  );
  return join(folder, "bin");
}

/** The folder of each one's program. */
export async function installTools(): Promise<Record<string, string>> {
  const cargo = findProgram("cargo");
  return {
    pnpm: await fromNpm("pnpm@10.34.11"),
    "yarn 1": await fromNpm("yarn@1.22.22"),
    "yarn 4": await fromNpm("@yarnpkg/cli-dist@4.19.0"),
    pip: await fromConda("pip=26"),
    uv: await fromConda("uv=0.12"),
    go: await fromConda("go-nocgo=1.26"),
    cargo: cargo ? dirname(cargo) : await fromConda("rust"),
    // Maven changed its HTTP client between these two.
    "maven 3.8": await fromConda("maven=3.8"),
    "maven 3.9": await fromConda("maven=3.9"),
    actionlint: await fromConda("actionlint=1.7"),
  };
}
