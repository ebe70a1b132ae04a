import {
  after,
  type Decision,
  type DecisionContext,
  type DispatchChange,
  ignore,
  serviceAnswer,
} from "../../decision.js";
import { hasUnreadReplies, predates } from "../../model/conversation.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import type { Issue } from "../../model/issue.js";
import { hasEnded } from "../../model/states.js";
import {
  dependsOn,
  isSettled,
  PLANNER,
  readySteps,
  splittable,
  type Step,
  visibleSteps,
} from "../../model/steps.js";
import { waitOf } from "../../waits.js";
import { proceed } from "../runs/working.js";
import { freshStart } from "../step-list.js";
import { enter, interrupt, showStatus, withStepCutShort } from "../transitions.js";
import { reopen } from "./replies.js";

// The commands that choose and correct a dispatch's steps.

const STEP_ACTIONS = ["retry", "skip", "block", "reopen", "reroute"] as const;
type Action = (typeof STEP_ACTIONS)[number];

const FROM: Record<Action, Step["status"][]> = {
  retry: ["running", "failed", "blocked", "skipped"],
  skip: ["pending", "running", "failed", "blocked"],
  block: ["pending", "running", "failed"],
  reopen: ["done", "skipped", "failed", "blocked"],
  reroute: ["pending", "running", "failed", "blocked"],
};

const TO: Partial<Record<Action, Step["status"]>> = { skip: "skipped", block: "blocked" };

export function requestPlan(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  return readAgain({ ...dispatch, requestedPlan: { workflow: null, split: false } }, command, context);
}

export function requestWorkflow(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const [asked = ""] = command.text.split(/\s/, 1);
  const name = named(asked, context.workflows);
  if (name === undefined)
    return ignore(dispatch, "bad_command", `Name a workflow: ${context.workflows.join(", ")}.`);
  const rest = { ...command, text: command.text.slice(asked.length).trim() };
  return readAgain({ ...dispatch, requestedPlan: { workflow: name, split: false } }, rest, context);
}

/** Without a plan, one is made first. If the plan waits for approval, `split` also approves it. */
export function split(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const { plan, steps, delivery, reason } = dispatch;
  if (delivery || reason === "split" || dispatch.run?.stage === "split")
    return ignore(dispatch, "not_now", "It has been delivered or split already.");
  if (plan?.workflow !== null)
    return readAgain({ ...dispatch, requestedPlan: { workflow: null, split: true } }, command, context);
  if (steps.every(isSettled) || (visibleSteps(steps).length > 0 && splittable(steps).length < 2))
    return ignore(dispatch, "not_now", "The plan has too few steps left to split.");
  const marked = {
    ...dispatch,
    plan: { ...plan, split: true, unapproved: plan.unapproved === true && reason !== "plan_approval" },
  };
  return continueAfterSteering(marked, true, command, context);
}

/** Refuses a late comment, since the steps that it was about may have changed. */
export function refuseIfStale(dispatch: Dispatch, command: Commanded): Decision | null {
  const approves = command.verb === "split" && dispatch.reason === "plan_approval";
  const since = dispatch.endedAt ?? (approves ? dispatch.waitingSince : dispatch.round.at);
  const detail = "The work has moved on since that was written. Say it again if it still applies.";
  return predates(command, since) ? ignore(dispatch, "stale", detail) : null;
}

export function onSplit(dispatch: Dispatch, issues: Issue[], { now }: DecisionContext): DispatchChange {
  const detail = `The plan is now these issues, which are worked on in order: ${issues.map(({ identifier }) => identifier).join(", ")}.`;
  const text = hasUnreadReplies(dispatch)
    ? `${detail} The latest comment came too late for them, so repeat it where it applies.`
    : detail;
  const skipped = withRestSkipped(dispatch, "It is a sub-issue now.");
  const ended = enter(skipped, "cancelled", now, { reason: "split", detail });
  return after([serviceAnswer(dispatch.issue, text)], ended);
}

export function abandon(dispatch: Dispatch, command: Commanded, { now }: DecisionContext): Decision {
  if (!dispatch.plan || dispatch.steps.every(isSettled))
    return ignore(dispatch, "not_now", "There is no unfinished plan or workflow to abandon.");
  const detail = `Abandoned by ${command.by.name}.`;
  return interrupt(withRestSkipped(dispatch, detail), "cancelled", now, { reason: "abandoned", detail });
}

/** The text is `ACTION STEP [NOTE]`. For `reroute`, the note starts with a role or an agent. */
export function steer(before: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const [, verb = "", name = "", why = ""] = /^(\S*)\s*(\S*)\s*(.*)$/s.exec(command.text) ?? [];
  const action = named(verb, STEP_ACTIONS);
  const steps = before.plan ? visibleSteps(before.steps) : [];
  const step = steps.find((other) => other.name.toLowerCase() === name.toLowerCase());
  const no = (reason: "bad_command" | "not_now", text: string): Decision => ignore(before, reason, text);
  if (!action)
    return no("bad_command", `Write step, then one of ${STEP_ACTIONS.join(", ")}, then the step's name.`);
  if (steps.length === 0)
    return no("not_now", "There are no steps to steer: this issue has no plan or workflow.");
  if (!step)
    return no("bad_command", `Name one of the steps: ${steps.map((other) => other.name).join(", ")}.`);
  if (before.run?.stage === "split") return no("not_now", "The steps are being filed as sub-issues.");
  const leftBehind = isSettled(step) && (action === "skip" || action === "block");
  if (leftBehind || !FROM[action].includes(step.status))
    return no("not_now", `The step ${step.name} is ${step.status}, so there is nothing to ${action}.`);

  const changed =
    action === "reroute"
      ? rerouted(step, why, context)
      : { ...freshStart(step), status: TO[action] ?? "pending", note: why || null };
  if (typeof changed === "string") return no("bad_command", changed);
  const again = action === "reopen" || isSettled(step);
  const touched = before.steps.filter(
    (other) =>
      other === step || (again && other.status !== "blocked" && dependsOn(before.steps, other, step.name)),
  );
  const dispatch = {
    ...before,
    steps: before.steps.map((other) =>
      other === step ? changed : touched.includes(other) ? freshStart(other) : other,
    ),
  };

  if (hasEnded(dispatch.state) && action === "block") return showStatus(dispatch);
  // Restart a planner whose steps have changed, and a step that could still undo the round by only answering.
  const current = readySteps(before.steps).some((other) => touched.includes(other) || other.role === PLANNER);
  const unasked = current ? { ...dispatch, question: null } : dispatch;
  const couldUndo = before.beforeReply !== null && before.run?.stage === "step";
  return continueAfterSteering(unasked, current || couldUndo, command, context);
}

/** Continues with the changed steps. `current` means that the change affects the step that is running or asking. */
function continueAfterSteering(
  before: Dispatch,
  current: boolean,
  command: Commanded,
  context: DecisionContext,
): Decision {
  const steered = (dispatch: Dispatch): Dispatch => ({
    ...dispatch,
    beforeReply: null,
    failedAt: null,
    round: { ...dispatch.round, steered: true },
  });
  if (hasEnded(before.state)) {
    const reopened = reopen(before, { ...command, text: "" }, context);
    return { ...reopened, dispatch: reopened.dispatch && steered(reopened.dispatch) };
  }
  const dispatch = steered(before);
  const { run, pausedAt, brokenBase } = dispatch;
  const wait = waitOf(dispatch);
  // A pause or a broken base goes on, but the work must resume at the steps and not at the audit.
  if (wait?.resumesAt === "interrupted-stage") {
    return showStatus({
      ...dispatch,
      pausedAt: pausedAt === "audit" || pausedAt === "deliver" ? "step" : pausedAt,
      brokenBase: brokenBase?.stage === "audit" ? { ...brokenBase, stage: "step" } : brokenBase,
    });
  }
  if (run?.stage === "read" || run?.stage === "publish" || wait?.resumesAt === "read")
    return showStatus(dispatch);
  if (wait?.kind === "plan_approval" && dispatch.plan?.unapproved) return showStatus(dispatch);
  const unaffected = !current && (run?.stage === "step" || wait?.resumesAt === "asking-step");
  return unaffected ? showStatus(dispatch) : proceed(dispatch, context);
}

function rerouted(step: Step, why: string, { agents, roles }: DecisionContext): Step | string {
  if (step.role === null) return `The step ${step.name} is a command, which has no role or agent.`;
  const [asked = ""] = why.split(/\s/, 1);
  const fresh = { ...freshStart(step), note: why.slice(asked.length).trim() || null };
  const agent = named(asked, agents);
  if (agent !== undefined) return { ...fresh, agent };
  const role = named(asked, Object.keys(roles));
  const traits = role === undefined ? undefined : roles[role];
  if (role === undefined || !traits)
    return `After the step, name a role or an agent: ${[...Object.keys(roles), ...agents].join(", ")}.`;
  return { ...fresh, role, readOnly: traits.readOnly, verify: { ...step.verify, sections: traits.sections } };
}

/** Starts a round. Its read stage has the config, and turns the requested plan into steps. */
function readAgain(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  return reopen(withStepCutShort(dispatch), command, context);
}

function withRestSkipped(dispatch: Dispatch, note: string): Dispatch {
  const steps = dispatch.steps.map((step): Step =>
    isSettled(step) ? step : { ...step, status: "skipped", note },
  );
  const plan = dispatch.plan && { ...dispatch.plan, split: false };
  return { ...dispatch, steps, plan, requestedPlan: null };
}

function named<Name extends string>(written: string, names: readonly Name[]): Name | undefined {
  return names.find((name) => name.toLowerCase() === written.toLowerCase());
}
