import { join } from "node:path";
import type { Config } from "../config/config.js";
import { compactMirrors } from "../workspace/mirror.js";
import { idleIn, removeTree } from "../workspace/scratch.js";

const DAY_MS = 24 * 60 * 60 * 1000;

/** All that a node keeps on its disk is a cache. Checkouts are left there only by a crash. */
export async function clearDisk(
  { dataDir, retention }: Config,
  inUse: Set<string>,
  signal: AbortSignal,
): Promise<void> {
  // A mirror's time is that of the last run's start, and a run may still be borrowing from it.
  const mirrors = Math.max(retention.mirrors, inUse.size > 0 ? DAY_MS : 0);
  const ages = { runs: retention.checkouts, homes: retention.checkouts, mirrors };
  // One folder that cannot be removed must not keep the others.
  const failures: unknown[] = [];
  for (const [folder, idleMs] of Object.entries(ages)) {
    const root = join(dataDir, folder);
    for (const name of await idleIn(root, idleMs)) {
      if (!inUse.has(name))
        await removeTree(join(root, name)).catch((error: unknown) => failures.push(error));
    }
  }
  await compactMirrors(join(dataDir, "mirrors"), signal);
  if (failures.length > 0) throw new AggregateError(failures, "Some old folders could not be removed.");
}
