import type { RepoConfig } from "../../../config/schema/settings.js";
import { type LinearRoute, routeOf } from "../config.js";

const STRONGEST_FIRST = ["labels", "projects", "teams"] as const;

/** The repos that match an issue best, given every name that its labels, project and team go by. */
export function routeIssue(repos: Record<string, RepoConfig>, names: LinearRoute): string[] {
  for (const kind of STRONGEST_FIRST) {
    const wanted = new Set(names[kind].map((name) => name.toLowerCase()));
    const matches = Object.entries(repos)
      .filter(([, repo]) => routeOf(repo)[kind].some((name) => wanted.has(name.toLowerCase())))
      .map(([name]) => name);
    if (matches.length > 0) return matches;
  }
  return [];
}
