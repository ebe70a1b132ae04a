import { join } from "node:path";
import type { Config } from "../../config/schema/settings.js";
import { Snapshots } from "../../environment/install/snapshots.js";
import { compactMirrors } from "../../git/mirror/mirror.js";
import { discardTree, entriesOf, isIdle } from "../../sandbox/filesystem/scratch.js";
import { keptFiles } from "./kept-results.js";

const DAY_MS = 24 * 60 * 60 * 1000;

/** What the node is using. This changes while the disk is being cleared. */
export interface FoldersInUse {
  /** Names under `runs` and `homes`. */
  folders: Set<string>;
  /** Jobs under way that may have opened a mirror. */
  jobs: number;
}

/** Deletes old folders. All of them are caches, and only a crash leaves a checkout behind. */
export async function clearDisk(
  { dataDir, retention }: Config,
  inUse: FoldersInUse,
  signal: AbortSignal,
): Promise<void> {
  // Unpushed work exists only in a mirror.
  const holdsWork = (await keptFiles(dataDir)).length > 0;
  const ages = {
    runs: () => retention.checkouts,
    homes: () => retention.checkouts,
    // A mirror's mtime is when it was last opened, and that job may still be running.
    mirrors: () => (holdsWork ? Infinity : Math.max(retention.mirrors, inUse.jobs > 0 ? DAY_MS : 0)),
  };
  // One folder that cannot be removed must not stop the rest.
  const failures: unknown[] = [];
  for (const [folder, idleMs] of Object.entries(ages)) {
    for (const name of await entriesOf(join(dataDir, folder))) {
      const path = join(dataDir, folder, name);
      if (!inUse.folders.has(name) && isIdle(path, idleMs()))
        await discardTree(path).catch((error: unknown) => failures.push(error));
    }
  }
  for (const name of await entriesOf(join(dataDir, "mirrors"))) {
    const snapshots = new Snapshots(join(dataDir, "mirrors", name));
    await snapshots.prune(retention.checkouts).catch((error: unknown) => failures.push(error));
  }
  if (!holdsWork) await compactMirrors(join(dataDir, "mirrors"), signal);
  if (failures.length > 0) throw new AggregateError(failures, "Some old folders could not be removed.");
}
