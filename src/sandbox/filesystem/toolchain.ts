import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { inheritedEnvironment, LOCATION_VARIABLES } from "../spawn/variables.js";
import { isWithin, realPath, searchPath } from "./paths.js";

/** Siblings of a program directory that its programs need. Settings and logins are excluded. */
const COMPANIONS = new Map([
  ["bin", ["lib", "lib64", "libexec", "include", "share", "ssl", "conf", "boot", "pyvenv.cfg"]],
  ["shims", ["versions", "version", "installs", "plugins", "libexec"]],
]);

/** Where the programs on the service's PATH live, with what they load. Never the operator's home itself. */
export function toolchainPaths(): string[] {
  const home = realPath(homedir());
  const env = inheritedEnvironment();
  const directories = [dirname(process.execPath), ...searchPath()].filter(
    (path) => existsSync(path) && statSync(path).isDirectory() && !isWithin(home, realPath(path)),
  );
  const paths = [
    ...directories.flatMap((directory) => [directory, ...installation(realPath(directory), home)]),
    ...directories.flatMap((directory) => linkedPrograms(realPath(directory), home)),
    ...LOCATION_VARIABLES.flatMap((name) => env[name] ?? []).filter((path) => isAbsolute(path)),
  ];
  return [...new Set(paths.map((path) => resolve(path)))].filter((path) => !isWithin(home, realPath(path)));
}

/** Programs that would fail only because the toolchain is read-only. pyenv runs this one after each `pip install`. */
export function programsToSkip(): string[] {
  const { PYENV_ROOT } = inheritedEnvironment();
  return PYENV_ROOT ? [join(PYENV_ROOT, "libexec/pyenv-rehash")].filter(existsSync) : [];
}

function installation(directory: string, home: string): string[] {
  const [packages] = /^.*?\/node_modules(?=\/|$)/.exec(directory) ?? [];
  if (packages !== undefined) return [packages];
  const prefix = dirname(directory);
  if (prefix === home) return [];
  // Go needs all of its root, which holds no settings.
  if (existsSync(join(prefix, "pkg/tool"))) return [prefix];
  // ~/.local/share is where applications keep their data, logins included.
  const names = prefix === join(home, ".local") ? ["lib"] : (COMPANIONS.get(basename(directory)) ?? []);
  return names.map((name) => join(prefix, name));
}

/** Installers such as npm and pipx put only a link on PATH. */
function linkedPrograms(directory: string, home: string): string[] {
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink())
    .map((entry) => join(directory, entry.name))
    .filter((link) => existsSync(link) && statSync(link).isFile())
    .flatMap((link) => [resolve(directory, readlinkSync(link)), realPath(link)])
    .flatMap((program) => [program, ...installation(dirname(program), home)]);
}
