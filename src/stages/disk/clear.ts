import { join } from "node:path";
import type { Config } from "../../config/schema/settings.js";
import { compactMirrors } from "../../git/mirror.js";
import { discardTree, entriesOf, isIdle } from "../../sandbox/filesystem/scratch.js";
import { keptFiles } from "./kept-results.js";

const DAY_MS = 24 * 60 * 60 * 1000;

/** What a node is using now. It changes while the disk is being cleared. */
export interface DiskUse {
  /** Names under `runs` and `homes`. */
  folders: Set<string>;
  /** Jobs under way that may have opened a mirror. */
  jobs: number;
}

/** All that a node keeps on its disk is a cache. Checkouts are left there only by a crash. */
export async function clearDisk(
  { dataDir, retention }: Config,
  inUse: DiskUse,
  signal: AbortSignal,
): Promise<void> {
  // Work that is not yet on the remote is in a mirror, and nowhere else.
  const holdsWork = (await keptFiles(dataDir)).length > 0;
  const ages = {
    runs: () => retention.checkouts,
    homes: () => retention.checkouts,
    // A mirror's time is that of its last opening, and that job may still be using it.
    mirrors: () => (holdsWork ? Infinity : Math.max(retention.mirrors, inUse.jobs > 0 ? DAY_MS : 0)),
  };
  // One folder that cannot be removed must not keep the others.
  const failures: unknown[] = [];
  for (const [folder, idleMs] of Object.entries(ages)) {
    for (const name of await entriesOf(join(dataDir, folder))) {
      const path = join(dataDir, folder, name);
      if (!inUse.folders.has(name) && isIdle(path, idleMs()))
        await discardTree(path).catch((error: unknown) => failures.push(error));
    }
  }
  if (!holdsWork) await compactMirrors(join(dataDir, "mirrors"), signal);
  if (failures.length > 0) throw new AggregateError(failures, "Some old folders could not be removed.");
}
