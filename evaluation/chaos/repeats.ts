import type { AgentRun } from "./desk.js";
import type { Told } from "./stories.js";
import type { Check } from "./verify.js";
import { LEASE_MS, type World } from "./world.js";

/** How long a node may take, after its agent has finished, to put the result where no fault can lose it. */
const SAVING_MS = LEASE_MS;

/**
 * An agent's job may be done again only if its node was killed, stopped or frozen before the result was safe, or
 * the store was restored in the middle of it. No outage and no restart of Redis is a reason.
 */
export function needlessRepeats({ desk, nodes }: World, stories: Told[]): Check {
  function lostItsNode(run: AgentRun, repeat: AgentRun): boolean {
    const safeAt = Math.min((desk.finishedAt(run) ?? Infinity) + SAVING_MS, repeat.startedAt);
    const { absences = [] } = nodes.find(({ dir }) => run.cwd.startsWith(dir)) ?? {};
    return absences.some(({ from, to }) => from <= safeAt && to >= run.startedAt);
  }

  const check: Check = { name: "No agent run repeated needlessly", checked: 0, problems: [] };
  for (const { story, issue, underRestore } of stories) {
    for (const role of ["worker", "planner", "auditor"] as const) {
      const runs = desk.runs(story.number, role).toSorted((one, other) => one.startedAt - other.startedAt);
      check.checked += runs.length;
      for (const [index, run] of runs.entries()) {
        const repeat = runs.slice(index + 1).find(({ job }) => job === run.job);
        if (repeat && run.id !== underRestore && !lostItsNode(run, repeat))
          check.problems.push(
            `${issue.identifier}: the ${role}'s ${run.job} ran as ${run.id} and as ${repeat.id}`,
          );
      }
    }
  }
  return check;
}
