import { existsSync } from "node:fs";
import { resolvePath } from "../paths.js";
import { repoNamed } from "../repo-names.js";
import { scheduleProblems } from "../schema/schedules.js";
import type { Settings } from "../schema/settings.js";
import { agentProblems } from "./agents.js";
import type { Problem } from "./problems.js";

/** Finds conflicts between keys that are each valid alone. */
export function findInconsistencies(settings: Settings, local: boolean): Problem[] {
  if (local) return [...agentProblems(settings), ...checkNameProblems(settings)];
  return [
    ...eitherKey("github", settings.github, "token", "app"),
    ...eitherKey("linear", settings.linear, "apiKey", "oauth"),
    ...agentProblems(settings),
    ...checkNameProblems(settings),
    ...Object.keys(settings.repos).flatMap((name) => repoProblems(settings, name)),
    ...routingProblems(settings),
    ...channelProblems(settings),
    ...scheduleProblems(settings),
  ];
}

function eitherKey<Key extends string>(
  name: string,
  section: Partial<Record<Key, unknown>> | undefined,
  one: Key,
  other: Key,
): Problem[] {
  if (!section || Boolean(section[one]) !== Boolean(section[other])) return [];
  if (section[one]) {
    return [{ path: [name, other], message: `Both \`${one}\` and \`${other}\` are set. Remove one.` }];
  }
  return [{ path: [name], message: `There are no credentials. Add \`${one}\` or \`${other}\`.` }];
}

/** An audit lists the repo's own setup among the checks, under that name. */
function checkNameProblems({ repos }: Settings): Problem[] {
  const message =
    "This name is reserved for the repo's `setup` command. Rename the check, or move it up to `setup`.";
  return Object.entries(repos)
    .filter(([, { checks }]) => "setup" in checks)
    .map(([name]) => ({ path: ["repos", name, "checks", "setup"], message }));
}

function repoProblems({ repos, github }: Settings, name: string): Problem[] {
  const path = ["repos", name];
  const first = repoNamed(repos, name);
  if (first !== name)
    return [{ path, message: `This differs from ${first} only in case. Keep one of the two.` }];
  if (repos[name]?.url) return [];
  if (!github)
    return [{ path, message: "There is nowhere to clone this from. Add `url`, or a `github` section." }];
  if (name.split("/").length === 2) return [];
  return [{ path, message: "Name it owner/name, as on GitHub, or add `url`." }];
}

function routingProblems({ repos, github, linear }: Settings): Problem[] {
  const problems: Problem[] = [];
  if (github && Object.keys(repos).length === 0) {
    problems.push({ path: ["github"], message: "No GitHub issue can reach a repo. Add one under `repos`." });
  }
  const routes = Object.values(repos).flatMap((repo) => Object.values(repo.linear).flat());
  if (linear && routes.length === 0) {
    const message = "No Linear issue can reach a repo. Give one a route, such as `linear: { teams: [ENG] }`.";
    problems.push({ path: ["linear"], message });
  }
  return problems;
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
