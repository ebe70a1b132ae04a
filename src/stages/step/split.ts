import { assignmentOf } from "../../dispatch/model/dispatch.js";
import type { Outcome } from "../../dispatch/model/events.js";
import type { Issue } from "../../dispatch/model/issue.js";
import { ancestorsOf, PLANNER, splittable, type Step } from "../../dispatch/model/steps.js";
import { renderOffThread } from "../../messages/safe-text.js";
import { subIssueText } from "../../messages/sections/steps.js";
import type { StageDeps } from "../deps.js";
import type { StageContext } from "../stage.js";

/** Files each step that writes as a sub-issue, and dispatches them all. Their blockers keep them in order. */
export async function splitPlan({ platforms }: StageDeps, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { id, issue: parent, steps } = dispatch;
  const tracker = platforms.tracker(parent.tracker);
  const ancestors = ({ name }: Step): Set<string> => ancestorsOf(steps, name);
  // Keyed by plan, not round, so that retrying a half-done split finds the issues already filed.
  const plannedAt = steps.findLast(({ role }) => role === PLANNER)?.endedAt;
  const filed = new Map<string, Issue>();
  for (const step of splittable(steps).toSorted((a, b) => ancestors(a).size - ancestors(b).size)) {
    await context.confirmCurrent();
    const blockedBy = [...filed].flatMap(([name, issue]) => (ancestors(step).has(name) ? [issue] : []));
    const text = await renderOffThread(() => subIssueText(dispatch, step, tracker.commentLimit));
    const draft = {
      key: `${id}:${plannedAt}:${step.name}`,
      ...text,
      repo: assignmentOf(dispatch).target.repo,
      parent,
      blockedBy,
    };
    filed.set(step.name, await tracker.createIssue(draft, signal));
  }
  for (const issue of filed.values()) await context.dispatchIssue(issue);
  return { type: "split", issues: [...filed.values()] };
}
