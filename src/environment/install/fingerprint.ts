import { statSync } from "node:fs";
import { join } from "node:path";
import { findProgram, realPath } from "../../sandbox/filesystem/paths.js";
import { inheritedEnvironment, LOCATION_VARIABLES } from "../../sandbox/spawn/variables.js";

/** What package managers start, besides the programs that the command names. */
const RUNTIMES = ["node", "python3", "python", "ruby", "php", "java", "go", "rustc", "cc"];
/** A version manager's shims never change, but these do when a version is added or chosen. */
const VERSION_FILES = [
  "version",
  "versions",
  "toolchains",
  "settings.toml",
  "installs",
  "release",
  "VERSION",
];

/** These can differ between two starts of the service on one machine. Of PATH, only the programs that it finds count. */
const PER_SESSION = /^(?:PATH|LANG|LANGUAGE|LC_\w+|TZ|\w+_PROXY)$/i;

/** A value that changes when the programs that an install uses are upgraded. It runs none of them. */
export function toolchainOf(command: string, env: Record<string, string>): unknown {
  const inherited = inheritedEnvironment();
  const variables = { ...inherited, ...env };
  const names = [...RUNTIMES, ...command.split(/[\s;&|()]+/).filter((word) => /^\w[\w.+-]*$/.test(word))];
  const paths = [
    ...names.flatMap((name) => findProgram(name, variables.PATH) ?? []),
    ...LOCATION_VARIABLES.flatMap((name) => variables[name] ?? [])
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
      .flatMap((folder) => VERSION_FILES.map((name) => join(folder, name))),
  ];
  const stamps = paths.map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && [realPath(path), stats.size, stats.mtimeMs];
  });
  const lasting = Object.entries(inherited).filter(([name]) => !PER_SESSION.test(name));
  return [process.platform, process.arch, lasting, env, stamps];
}
