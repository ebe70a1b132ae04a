import { accessSync, constants, existsSync, lstatSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { hasCode, PermanentError } from "../../common/errors.js";
import type { Confinement } from "../sandbox.js";

/** True for the directory itself too. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === "/" ? "/" : `${directory}/`);
}

/** Follows links as far as the path exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** Resolves a checkout path for writing. Throws on a link, which can replace a folder where names ignore case. */
export function writablePathIn(checkout: string, path: string): string {
  const target = join(checkout, path);
  if (realPath(target).toLowerCase() === join(realPath(checkout), path).toLowerCase()) return target;
  throw new PermanentError(`${path} goes through a symbolic link. Remove the link from the repository.`);
}

/** The directories from `top` down to the parent of `path`. */
export function directoriesAbove(path: string, top: string): string[] {
  if (path === top || !isWithin(path, top)) return [];
  return [...directoriesAbove(dirname(path), top), dirname(path)];
}

export function searchPath(path = process.env.PATH ?? ""): string[] {
  return path
    .split(delimiter)
    .filter((entry) => isAbsolute(entry))
    .map((entry) => resolve(entry));
}

/** Finds a program without running it. `path` replaces the service's `PATH`. */
export function findProgram(name: string, path?: string): string | undefined {
  const candidates = name.includes("/")
    ? [resolve(name)]
    : searchPath(path).map((entry) => join(entry, name));
  return candidates.find(isExecutableFile);
}

function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Throws if the paths would expose more than intended. `hidden` holds real paths. */
export function checkPaths({ writable, readable }: Confinement, hidden: readonly string[]): void {
  for (const root of writable) {
    const secret = hidden.find((path) => isWithin(path, realPath(root)));
    if (secret !== undefined) {
      throw new PermanentError(`${root} cannot be made writable, because ${secret} must stay hidden.`);
    }
    // An earlier run may have swapped a nested path for a link to somewhere else.
    const link = [...writable, ...readable].find(
      (path) => isWithin(path, root) && realPath(path) !== join(realPath(root), relative(root, path)),
    );
    if (link !== undefined) {
      throw new PermanentError(
        `${link} goes through a symbolic link in the writable ${root}. Remove the link.`,
      );
    }
  }
}

/** `lstat`, or undefined if the path is missing or one of its parents is a file. */
export function statOf(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(join(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, "ENOTDIR")) return undefined;
    throw error;
  }
}
