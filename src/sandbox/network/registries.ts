import { realpathSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, dirname } from "node:path";
import { execa } from "execa";
import { registriesIn } from "./access.js";

/** npm's default registry is not listed: `findRegistries` asks npm for it. */
const PUBLIC_REGISTRIES = [
  ["registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
  ["pypi.org", "files.pythonhosted.org"],
  ["proxy.golang.org", "sum.golang.org"],
  ["index.crates.io", "static.crates.io"],
  ["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"],
  ["rubygems.org", "index.rubygems.org"],
  ["api.nuget.org", "repo.packagist.org", "repo.hex.pm", "pub.dev"],
].flat();
const TIMEOUT_MS = 20_000;

export interface Registries {
  /** Entries of an allow-list. */
  hosts: string[];
  /** The URLs that this machine's own tools are set to use. */
  mirrors: string[];
}

export async function findRegistries(): Promise<Registries> {
  // Fall back to the npm bundled with Node if PATH has none.
  const PATH = [process.env.PATH, dirname(realpathSync(process.execPath))].join(delimiter);
  const [shipped, npm, ...others] = await Promise.all([
    outputOf("npm", ["config", "get", "registry", `--userconfig=${devNull}`, "--globalconfig=/none"], {
      PATH,
    }),
    outputOf("npm", ["config", "list", "--long"], { ...process.env, PATH }),
    outputOf("pip", ["config", "list"]),
    outputOf("go", ["env"]),
  ]);
  const inForce = npm.replace(/^;.*/gm, "");
  return {
    hosts: [...PUBLIC_REGISTRIES, ...(URL.canParse(shipped) ? [new URL(shipped).host] : [])],
    mirrors: [inForce, ...others].flatMap(registriesIn),
  };
}

/** A tool that is missing or broken names no registry. */
async function outputOf(tool: string, args: string[], env = process.env): Promise<string> {
  const options = { cwd: "/", env, extendEnv: false, reject: false, timeout: TIMEOUT_MS };
  const { failed, stdout } = await execa(tool, args, { ...options, stdin: "ignore" });
  return failed ? "" : stdout;
}
