import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import type { Logger } from "pino";
import type { Checkout } from "../git/checkout/checkout.js";
import type { Mirror } from "../git/mirror/mirror.js";
import { realPath } from "../sandbox/filesystem/paths.js";
import { clearPath, removeTree } from "../sandbox/filesystem/scratch.js";
import { type ProcessResult, succeeded } from "../sandbox/process.js";

const MAX_BYTES = 2 * 1024 ** 3;
const PNPM_STORE = ".local/share/pnpm/store";

/** Where package managers keep downloads, under HOME. Their settings, logins, logs and git clones lie elsewhere. */
const FOLDERS = [
  ".npm/_cacache",
  ".yarn/berry/cache",
  PNPM_STORE,
  ".cache/node/corepack",
  ...["yarn", "pnpm", "pip", "uv", "go-build"].map((name) => `.cache/${name}`),
  ...["Yarn", "pnpm", "pip", "go-build"].map((name) => `Library/Caches/${name}`),
  "go/pkg/mod/cache/download",
  ".cargo/registry/cache",
  ".cargo/registry/index",
  ".m2/repository",
];

interface CacheTarget {
  home: string;
  /** The base's commit, if that is what the setup runs on. */
  untouchedBase: string | null;
}

/**
 * One repo's downloaded packages. Each setup gets a private copy. A copy is saved only if no worker can have
 * influenced it, so nothing passes from a worker to an audit, or between audits.
 */
export class PackageCache {
  private readonly directory: string;

  constructor(
    private readonly mirror: Mirror,
    private readonly target: CacheTarget,
    private readonly maxBytes = MAX_BYTES,
  ) {
    this.directory = join(mirror.path, "packages");
  }

  /** `setup` must be the first thing to run in its checkout. */
  async around(setup: () => Promise<ProcessResult>, log: Logger): Promise<ProcessResult> {
    const { home, untouchedBase } = this.target;
    // A home that lasts between runs holds whatever the last agent left there.
    const trusted = (await readdir(home)).length === 0 ? untouchedBase : null;
    await this.mirror.exclusively("packages", () => this.restore());
    const result = await setup();
    if (trusted === null || !succeeded(result.ending)) return result;
    try {
      await this.mirror.exclusively("packages", () => this.save(trusted, log));
    } catch (error) {
      this.mirror.signal.throwIfAborted();
      log.warn({ err: error }, "could not save the package cache");
    }
    return result;
  }

  private async restore(): Promise<void> {
    const { home } = this.target;
    for (const folder of foldersIn(this.directory)) {
      await this.copy(join(this.directory, folder), await clearPath(home, folder));
    }
    await keepPnpmStoreIn(home);
  }

  private async save(base: string, log: Logger): Promise<void> {
    const stamp = join(this.directory, "base");
    if (existsSync(stamp) && (await readFile(stamp, "utf8")) === base) return;
    const { home } = this.target;
    const folders = foldersIn(home);
    if (folders.length === 0) return;
    const draft = `${this.directory}.new`;
    await discard(this.directory, draft);
    // Emptying the cache drops packages that the base has stopped using.
    const bytes = await sizeOf(folders.map((folder) => join(home, folder)));
    if (bytes > this.maxBytes)
      return log.warn({ bytes }, "the package cache outgrew its limit and was emptied");
    await mkdir(draft, { mode: 0o700 });
    for (const folder of folders) await this.copy(join(home, folder), await clearPath(draft, folder));
    await writeFile(join(draft, "base"), base);
    await rename(draft, this.directory);
  }

  /** Follows no link, and shares no file that a run could write through. */
  private async copy(from: string, to: string): Promise<void> {
    const reflink = process.platform === "linux" ? ["--reflink=auto"] : [];
    await execa("cp", ["-RP", ...reflink, from, to], { cancelSignal: this.mirror.signal });
  }
}

export function packageCacheFor({ mirror, home, options: { commit, base } }: Checkout): PackageCache {
  return new PackageCache(mirror, { home, untouchedBase: commit === base ? base : null });
}

/** By default, pnpm puts its store in the checkout when that is a separate mount. */
export async function keepPnpmStoreIn(home: string): Promise<void> {
  const store = join(home, PNPM_STORE);
  await writeFile(await clearPath(home, ".config/pnpm/rc"), `store-dir=${store}\n`);
  await writeFile(await clearPath(home, ".config/pnpm/config.yaml"), `storeDir: ${JSON.stringify(store)}\n`);
}

/** The folders that `root` really holds, not those that a link leads to. */
function foldersIn(root: string): string[] {
  return FOLDERS.filter((folder) => {
    const path = join(root, folder);
    return existsSync(path) && realPath(path) === join(realPath(root), folder);
  });
}

/** Renames to `draft` first, so that a crash never leaves a partial cache in use. */
async function discard(directory: string, draft: string): Promise<void> {
  await removeTree(draft);
  if (existsSync(directory)) await rename(directory, draft);
  await removeTree(draft);
}

export async function sizeOf(paths: string[]): Promise<number> {
  const { stdout } = await execa("du", ["-skc", ...paths]);
  return Number.parseInt(stdout.slice(stdout.lastIndexOf("\n") + 1), 10) * 1024;
}
