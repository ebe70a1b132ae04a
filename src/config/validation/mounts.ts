import { existsSync } from "node:fs";
import { resolvePath } from "../paths.js";
import type { Settings } from "../schema/settings.js";
import type { Problem } from "./problems.js";

/** A mistyped mount would otherwise show only much later, as a file that a run cannot find. */
export function findMissingMounts({ repos, agents }: Settings, dir: string): Problem[] {
  return [...missingIn("repos", repos, dir), ...missingIn("agents", agents, dir)];
}

function missingIn(section: string, owners: Record<string, { mounts: string[] }>, dir: string): Problem[] {
  return Object.entries(owners).flatMap(([name, { mounts }]) =>
    mounts.flatMap((mount, index) => {
      const resolved = resolvePath(mount, dir);
      if (existsSync(resolved)) return [];
      const message = `${resolved} does not exist. Create it, or correct or remove this path.`;
      return [{ path: [section, name, "mounts", index], message }];
    }),
  );
}
