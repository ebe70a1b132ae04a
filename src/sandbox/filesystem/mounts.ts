import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { directoriesAbove, isWithin, realPath } from "./paths.js";

/** One bubblewrap option: its name, its source and where that appears. */
export type Mount = readonly [option: "--bind" | "--ro-bind" | "--symlink", source: string, path: string];

/** The existing paths and their real paths, without those nested in another. */
export function outermost(paths: readonly string[]): string[] {
  const all = [...new Set(paths.filter(existsSync).flatMap((path) => [path, realPath(path)]))];
  const known = new Set(all);
  return all.filter((path) => !directoriesAbove(path, "/").some((directory) => known.has(directory)));
}

/**
 * Mounts a path read-only, omitting the hidden real paths in it by mounting their siblings one by one. Mounting over a
 * secret is not enough: that mount is lost when an editor replaces the file.
 */
export function readOnlyMounts(path: string, hidden: readonly string[]): Mount[] {
  const source = realPath(path);
  if (hidden.includes(source)) return [];
  if (!hidden.some((secret) => isWithin(secret, source))) return [["--ro-bind", source, path]];
  return readdirSync(source).flatMap((name): Mount[] => {
    const entry = join(source, name);
    if (lstatSync(entry).isSymbolicLink()) return [["--symlink", readlinkSync(entry), join(path, name)]];
    return readOnlyMounts(join(path, name), hidden);
  });
}

/** The mounts of one run, to go on top of `shared`. */
export function runMounts(
  { writable, readable }: { writable: readonly string[]; readable: readonly string[] },
  shared: readonly Mount[],
  hidden: readonly string[],
): Mount[] {
  const nested = readable.filter((path) => existsSync(path) && writable.some((root) => isWithin(path, root)));
  // A mount point cannot be renamed, so nobody can move a read-only path aside by moving its parent.
  const pinned = nested.flatMap((path) => writable.flatMap((root) => directoriesAbove(path, root).slice(1)));
  const apart = outermost(readable.filter((path) => !nested.includes(path)));
  const mounts = [
    ...[...new Set([...writable, ...pinned])]
      .filter((path) => writable.includes(path) || !nested.some((other) => isWithin(path, other)))
      .flatMap((path) => bothNames(path).map((name): Mount => ["--bind", realPath(path), name])),
    ...[...apart, ...nested.flatMap(bothNames)].flatMap((path) => readOnlyMounts(path, hidden)),
  ];
  return (
    mounts
      // A path under `shared` is either already visible, or a link to a mount made here.
      .filter(([option, source, path]) => {
        const shown = shared.some(([, , directory]) => isWithin(path, directory));
        return !shown || (option !== "--symlink" && source === path);
      })
      // Parents first. The sort is stable, so read-only wins for a path that is listed as both.
      .sort((a, b) => a[2].length - b[2].length)
  );
}

function bothNames(path: string): string[] {
  return [...new Set([path, realPath(path)])];
}
