import { hasUnreadReplies } from "../model/conversation.js";
import type { Dispatch } from "../model/dispatch.js";
import type { StepResult, TaskRead } from "../model/events.js";
import {
  dependsOn,
  hasUnfinishedSteps,
  isSettled,
  newStep,
  PLANNER,
  type Step,
  unusedName,
} from "../model/steps.js";

// How a dispatch's list of steps changes. `working.ts` decides what runs next.

/** An unreadable plan is asked for twice more. */
const PLANNER_RETRIES = 2;
/** How many finished planner and rework steps are kept. They would otherwise pile up without limit. */
const REMEMBERED_STEPS = 10;

/** Queues a step for the worker: the only step without a plan, or else one more after the others. */
export function withFreshSteps(dispatch: Dispatch): Dispatch {
  const { plan, steps, audit } = dispatch;
  if (!plan) return { ...dispatch, steps: [newStep({ name: "work" })] };
  const name = unusedName(steps, audit && !audit.passed ? "rework" : "follow-up");
  return { ...dispatch, steps: [...withoutOldSteps(steps), newStep({ name, added: true })] };
}

/** Adds a worker step for a reply if only commands and read-only steps are left, since those cannot act on it. */
export function withWriter(dispatch: Dispatch): Dispatch {
  const readsReplies = (step: Step): boolean =>
    step.role === PLANNER || (step.role !== null && !step.readOnly);
  return dispatch.steps.some((step) => !isSettled(step) && readsReplies(step))
    ? dispatch
    : withFreshSteps(dispatch);
}

/** The steps of a round that has just read its issue. An unfinished plan goes on from where it stopped. */
export function withStepsForRound(before: Dispatch, chosen: TaskRead["newPlan"]): Dispatch {
  const dispatch = { ...before, requestedPlan: null };
  if (chosen?.steps) return { ...dispatch, plan: chosen.plan, steps: chosen.steps.map(newStep) };
  const steps = dispatch.steps.map(revived);
  if (chosen) return withPlanner({ ...dispatch, plan: chosen.plan, steps: dispatch.plan ? steps : [] });
  if (!dispatch.plan || (dispatch.steps.every(isSettled) && !dispatch.round.steered))
    return withFreshSteps(dispatch);
  const resumed = { ...dispatch, steps };
  return dispatch.beforeReply ? withWriter(resumed) : resumed;
}

/** A reply revises what is left of a plan, or the workflow that the planner proposes. */
export function withRevision(dispatch: Dispatch): Dispatch {
  const { plan, steps } = dispatch;
  return (plan?.workflow === null || plan?.unapproved) && hasUnfinishedSteps(steps)
    ? withPlanner(dispatch)
    : dispatch;
}

export function withResult(dispatch: Dispatch, result: StepResult, now: number): Dispatch {
  const { steps } = dispatch;
  const step = steps.find(({ name, status }) => status === "running" && name === (result.step ?? name));
  if (!step) return dispatch;
  const ended = endedStep(step, result, now);
  const skips = ended.status === "failed" && ended.onError === "skip";
  const next = steps.map((other): Step => {
    if (other === step) return ended;
    return skips && dependsOn(steps, other, step.name)
      ? { ...other, status: "skipped", note: `It needs ${step.name}, which failed.` }
      : other;
  });
  const recorded = { ...dispatch, steps: next };
  return result.plan && ended.status === "done" ? withPlan(recorded, result.plan) : recorded;
}

export function freshStart(step: Step): Step {
  return { ...step, status: "pending", failures: 0, endedAt: null };
}

/** The new plan replaces the unfinished steps. A person's changes to a step carry over to the new step of that name. */
function withPlan(
  dispatch: Dispatch,
  { workflow, why, steps: specs }: NonNullable<StepResult["plan"]>,
): Dispatch {
  const { plan, steps } = dispatch;
  if (!plan) return dispatch;
  const planned = specs.map((spec) => {
    const old = steps.find(({ name }) => name === spec.name);
    return newStep({
      ...(old?.agent && { agent: old.agent }),
      ...spec,
      note: old?.note,
      status: old?.status === "blocked" ? "blocked" : "pending",
    });
  });
  // A pending planner step is kept only if there is a reply that the planner has not seen.
  const kept = steps.filter(
    (step) =>
      isSettled(step) || (step.role === PLANNER && step.status === "pending" && hasUnreadReplies(dispatch)),
  );
  const earlier = kept.map((step) => ({
    ...step,
    // A workflow may have a step of the planner's name.
    name: planned.some(({ name }) => name === step.name)
      ? unusedName([...kept, ...planned], step.name)
      : step.name,
    needs: step.needs.filter((need) => kept.some(({ name }) => name === need)),
  }));
  return {
    ...dispatch,
    plan: { ...plan, workflow, why, unapproved: plan.approval },
    steps: [...earlier, ...planned],
  };
}

function withoutOldSteps(steps: Step[]): Step[] {
  const finished = steps.filter((step) => (step.added || step.role === PLANNER) && isSettled(step));
  const old = finished
    .slice(0, -REMEMBERED_STEPS)
    .filter(({ name }) => !steps.some(({ needs }) => needs.includes(name)));
  return steps.filter((step) => !old.includes(step));
}

function endedStep(before: Step, { status, text, toolCalls = 0, files = [] }: StepResult, now: number): Step {
  const step = { ...before, toolCalls: before.toolCalls + toolCalls };
  if (status === "question" || status === "blocked") return { ...step, status: "pending" };
  if (status !== "failed") return { ...step, status: "done", output: text, files, error: null, endedAt: now };
  const failed = { ...step, error: text, failures: step.failures + 1 };
  if (failed.failures > step.retries) return { ...failed, status: "failed", endedAt: now };
  return { ...failed, status: "pending", retried: step.retried + 1 };
}

function withPlanner(dispatch: Dispatch): Dispatch {
  const { steps } = dispatch;
  if (steps.some(({ role, status }) => role === PLANNER && (status === "pending" || status === "failed")))
    return dispatch;
  const name = unusedName(steps, "plan");
  const planner = newStep({ name, role: PLANNER, readOnly: true, retries: PLANNER_RETRIES });
  return { ...dispatch, steps: [...withoutOldSteps(steps), planner] };
}

function revived(step: Step): Step {
  return step.status === "failed" && !isSettled(step) ? freshStart(step) : step;
}
