import { shorten } from "../../../common/text.js";
import type { GuidanceRule } from "./schemas.js";

const LONGEST_GUIDANCE = 8000;

/** Joins the rules, nearest team first, so that truncation drops the lowest-ranking ones. */
export function guidanceOf(rules: GuidanceRule[], issueTeam: string | null | undefined): string {
  const parents = new Map(rules.map(({ origin: { team } }) => [team?.id, team?.parentId]));

  function nearness({ origin: { team } }: GuidanceRule): number {
    if (!team) return 0;
    if (team.id === issueTeam) return rules.length + 2;
    // The others are ancestors of the issue's team, and the deepest is the nearest.
    let depth = 1;
    for (let id = team.parentId; id && depth <= rules.length; id = parents.get(id)) depth += 1;
    return depth;
  }

  const sections = rules
    .filter(({ body }) => body.trim() !== "")
    .toSorted((a, b) => nearness(b) - nearness(a))
    .map(
      ({ body, origin: { team } }) => `From the ${team ? `team ${team.name}` : "workspace"}:\n${body.trim()}`,
    );
  if (sections.length > 1) sections.unshift("Where these disagree, the earlier one holds.");
  return shorten(sections.join("\n\n"), LONGEST_GUIDANCE);
}
