import { posix } from "node:path";
import { entryAt } from "./files.js";
import type { ReportEntry } from "./parse.js";

const MAX_LOOKUPS = 50_000;
const MAX_PATH = 1000;

/** Finds the file that an entry names. Runners give paths from their own root, which they do not state. */
export class TestFileLocator {
  readonly #isFile = new Map<string, boolean>();

  constructor(
    private readonly checkout: string,
    private readonly cwd: string,
  ) {}

  /** `named` holds paths from the runner's root: `cwd`, or a directory above the report. */
  async find(report: string, named: string[]): Promise<string | null> {
    const directories = report.split("/").slice(0, -1);
    const above = directories.map((_, index) => directories.slice(0, index + 1).join("/")).toReversed();
    for (const root of [...above.slice(0, 6), this.cwd, "."]) {
      for (const name of named) {
        const path = await this.at(posix.join(root, name));
        if (path !== null) return path;
      }
    }
    return null;
  }

  /** The path itself, if the checkout has a file there. */
  async at(path: string): Promise<string | null> {
    if (!this.#isFile.has(path) && this.#isFile.size < MAX_LOOKUPS) {
      this.#isFile.set(path, (await entryAt(this.checkout, path))?.isFile() ?? false);
    }
    return this.#isFile.get(path) ? path : null;
  }
}

/** The paths that an entry may mean. pytest and Surefire give only a dotted module or class. */
export function pathsNamedBy({ name, classname, file }: ReportEntry, wholeFile: boolean): string[] {
  const named = file || (wholeFile && /\.[cm]?[jt]sx?$/.test(name) ? name : classname || name);
  if (named.length > MAX_PATH || named === "test") return [];
  if (/\/|\.(?:[cm]?[jt]sx?|py)$/.test(named)) return [named];
  if (!/^[\w.$-]+$/.test(named)) return [];
  const parts = named.replace(/\$.*/, "").split(".");
  const modules = [0, 1, 2]
    .filter((classes) => classes < parts.length)
    .map((classes) => `${parts.slice(0, parts.length - classes).join("/")}.py`);
  return [...modules, `src/test/java/${parts.join("/")}.java`];
}
