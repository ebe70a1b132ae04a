import { existsSync } from "node:fs";
import { resolvePath } from "../paths.js";
import type { PlatformRules } from "../platforms.js";
import { repoNamed } from "../repo-names.js";
import { scheduleProblems } from "../schema/schedules.js";
import type { Settings } from "../schema/settings.js";
import { agentProblems } from "./agents.js";
import { platformProblems } from "./platforms.js";
import type { Problem } from "./problems.js";

/** Finds conflicts between keys that are each valid alone. */
export function findInconsistencies(
  settings: Settings,
  platforms: PlatformRules[],
  local: boolean,
): Problem[] {
  if (local) return [...agentProblems(settings), ...checkNameProblems(settings)];
  return [
    ...agentProblems(settings),
    ...checkNameProblems(settings),
    ...caseProblems(settings),
    ...platformProblems(settings, platforms),
    ...channelProblems(settings),
    ...scheduleProblems(settings),
  ];
}

/** An audit lists the repo's own setup among the checks, under that name. */
function checkNameProblems({ repos }: Settings): Problem[] {
  const message =
    "This name is reserved for the repo's `setup` command. Rename the check, or move it up to `setup`.";
  return Object.entries(repos)
    .filter(([, { checks }]) => "setup" in checks)
    .map(([name]) => ({ path: ["repos", name, "checks", "setup"], message }));
}

function caseProblems({ repos }: Settings): Problem[] {
  return Object.keys(repos).flatMap((name) => {
    const first = repoNamed(repos, name);
    const message = `This differs from ${first} only in case. Keep one of the two.`;
    return first === name ? [] : [{ path: ["repos", name], message }];
  });
}

/** A misspelt repo would silently keep its pings from the channel. */
function channelProblems({ repos, notify }: Settings): Problem[] {
  return notify.flatMap((channel, index) =>
    (channel.repos ?? [])
      .filter((name) => !repoNamed(repos, name))
      .map((name) => ({
        path: ["notify", index, "repos"],
        message: `${name} is not under \`repos\`. Correct the name, or remove it here.`,
      })),
  );
}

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
