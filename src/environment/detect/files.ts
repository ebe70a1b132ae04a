import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { legacyHookDecode as decode } from "@exodus/bytes/encoding-lite.js";

type FileKind = "file" | "folder" | undefined;

/** A project's files, by their paths from its top. */
export class ProjectFiles {
  private readonly kinds = new Map<string, FileKind>();

  constructor(private readonly root: string) {}

  has(...path: string[]): boolean {
    return this.kindOf(path) !== undefined;
  }

  /** Empty if there is no such file. */
  read(...path: string[]): string {
    if (this.kindOf(path) !== "file") return "";
    return decode(readFileSync(join(this.root, ...path))).replace(/\r\n?/g, "\n");
  }

  /** The names in a folder, sorted. */
  list(...path: string[]): string[] {
    return this.kindOf(path) === "folder" ? readdirSync(join(this.root, ...path)).toSorted() : [];
  }

  /** The folders down to `depth` levels below `dir`, without hidden ones and installed packages. */
  folders(dir: string, depth: number): string[] {
    if (depth === 0) return [];
    return this.list(dir)
      .filter((name) => !/^\.|^(?:node_modules|vendor|target|venv)$/.test(name))
      .map((name) => posix.join(dir, name))
      .filter((path) => this.kindOf([path]) === "folder")
      .flatMap((path) => [path, ...this.folders(path, depth - 1)]);
  }

  private kindOf(parts: string[]): FileKind {
    const path = posix.join(...parts);
    if (!this.kinds.has(path)) this.kinds.set(path, this.stat(path));
    return this.kinds.get(path);
  }

  private stat(path: string): FileKind {
    if (/^(?:\.\.|\/)/.test(path)) return undefined;
    try {
      const stats = statSync(join(this.root, path));
      return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : undefined;
    } catch {
      // Any word of a command is tried as a path, so it may be missing, too long or not a path at all.
      return undefined;
    }
  }
}

/** A folder and those above it, nearest first. */
export function foldersUpFrom(dir: string): string[] {
  const parent = posix.dirname(dir);
  return parent === dir ? [dir] : [dir, ...foldersUpFrom(parent)];
}
