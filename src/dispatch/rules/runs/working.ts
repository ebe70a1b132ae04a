import { after, andThen, type DecisionContext, type DispatchChange, type Effect } from "../../decision.js";
import { hasUnreadReplies, withReplies } from "../../model/conversation.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { StepFinished } from "../../model/events.js";
import {
  hasUnfinishedSteps,
  isSettled,
  PLANNER,
  readySteps,
  splittable,
  type Step,
  visibleSteps,
} from "../../model/steps.js";
import { isTaskOutdated } from "../../model/task-changes.js";
import { undoFruitlessCiRound } from "../failing-ci.js";
import { followUp, undoRound } from "../rounds.js";
import { withFreshSteps, withResult, withWriter } from "../step-list.js";
import { ask, enter, enterAndRun, getStuck, showStatus, startRun, unchanged } from "../transitions.js";

const PERMISSION_CHOICES = ["approve", "approve always", "Do without it"];
const PLAN_CHOICES = ["approve", "split", "abandon"];
const MOST_ATTACHMENTS = 10;

/** The state becomes `working` only here, when a step really starts, and not while it is queued. */
export function onStepStarted(
  before: Dispatch,
  admitted: string[] | undefined,
  context: DecisionContext,
): DispatchChange {
  const { now } = context;
  const ready = readySteps(before.steps);
  // Someone has steered the steps since this run's agents were chosen.
  const outdated = admitted !== undefined && admitted.join() !== ready.map(agentChoiceKey).join();
  // Every step starts here, so this check keeps any from bypassing an approval or a failed step.
  if (outdated || nextMove(before) !== "step") return proceed(before, context);

  const steps = before.steps.map((step): Step => {
    if (ready.includes(step)) return { ...step, status: "running", startedAt: step.startedAt ?? now };
    return step.status === "running" ? { ...step, status: "pending" } : step;
  });
  // A plan that turned out too small to split is simply carried out.
  const plan =
    before.plan?.split && ready[0]?.role !== PLANNER ? { ...before.plan, split: false } : before.plan;
  const begun = { ...before, steps, plan, cutShort: null, round: { ...before.round, begun: true } };
  const dispatch = withLatestTask(hasNewInput(begun) && begun.question === null ? withWriter(begun) : begun);
  const working =
    dispatch.state === "working" ? showStatusIfPlanned(dispatch) : enter(dispatch, "working", now);
  if (before.round.begun || before.round.attempts.length > 0) return working;
  const advance: Effect = { kind: "advance-issue", to: "started", dispatch: working.dispatch };
  return { ...working, effects: [...working.effects, advance] };
}

/** The fields of a step that decide which agents it gets. */
export function agentChoiceKey({ name, agent }: Step): string {
  return `${name}:${agent ?? ""}`;
}

export function onStepFinished(
  before: Dispatch,
  event: StepFinished,
  context: DecisionContext,
): DispatchChange {
  const fruitless = undoFruitlessCiRound(before, event, context.now);
  if (fruitless) return fruitless;
  const { checkpoint = before.checkpoint, status, text } = event;
  // Only a round that a reply started can end with an answer. In any other, the answer is the report and the audit follows.
  const unanswered = { ...before, steps: before.steps.filter((step) => !step.added || isSettled(step)) };
  const undone = status === "answer" ? undoRound(unanswered, context.now) : null;
  if (undone) {
    const issue = before.round.place ?? before.issue;
    return followUp(after([{ kind: "answer", issue, text, from: "worker", session: null }], undone), context);
  }
  const { always, refused, once } = before.permissions;
  const asked = (event.denied ?? []).filter((tool) => ![...always, ...refused, ...once].includes(tool));
  const permissions = { always, refused, asked, once: [] };
  const question = status === "question" ? wholeQuestion(event) : null;
  // A step that was denied a tool is unfinished, and runs again.
  const result = asked.length > 0 ? { ...event, status: "question" as const } : event;
  // Once a step of a plan has finished, a later step's answer must not undo the round.
  const beforeReply =
    before.plan && result.status === "finished" && hasUnfinishedSteps(before.steps)
      ? null
      : before.beforeReply;
  const round =
    before.round.taskChanged && checkpoint !== before.checkpoint
      ? { ...before.round, taskChanged: false }
      : before.round;
  const proposed = event.proposal && { proposal: event.proposal };
  const lostRun = event.checkpoint ? null : before.lostRun;
  const dispatch = withResult(
    {
      ...before,
      ...proposed,
      checkpoint,
      cutShort: null,
      lostRun,
      permissions,
      question,
      beforeReply,
      round,
    },
    result,
    context.now,
  );

  // What someone said meanwhile may change the work, answer the question or lift the block.
  if (hasNewInput(dispatch)) return proceed(dispatch, context);
  if (asked.length > 0) {
    const detail = `The worker asks to use ${asked.join(", ")}. It says: ${text}`;
    return ask(dispatch, { reason: "permission_needed", detail }, context.now, PERMISSION_CHOICES);
  }
  if (status === "question")
    return ask(dispatch, { reason: "question", detail: text }, context.now, event.choices, event.explanation);
  if (status === "blocked") return getStuck(dispatch, { reason: "blocked", detail: text }, context.now);
  return proceed(dispatch, context);
}

/** Runs whatever comes next. When no step is left, that is always the audit. */
export function proceed(dispatch: Dispatch, context: DecisionContext): DispatchChange {
  const { steps, plan, state } = dispatch;
  const run = (next: Dispatch, stage: "step" | "split", delayMs = 0): DispatchChange => {
    const live =
      state === "waiting" || state === "auditing"
        ? enter(next, "working", context.now)
        : showStatusIfPlanned(next);
    return andThen(live, (entered) => startRun(entered, stage, context, { delayMs }));
  };
  const move = nextMove(dispatch);
  if (typeof move === "object") return failAt(dispatch, move, context.now);
  if (move === "approval")
    return ask(dispatch, { reason: "plan_approval", detail: plan?.why ?? "" }, context.now, PLAN_CHOICES);
  if (move === "split") return run(dispatch, "split");
  if (move === "step") {
    const delays = readySteps(steps).map(({ failures, retryDelayMs }) => (failures > 0 ? retryDelayMs : 0));
    return run(dispatch, "step", Math.max(...delays));
  }

  const blocked = steps.filter(({ status }) => status === "blocked").map(({ name }) => name);
  if (blocked.length > 0)
    return enter(dispatch, "waiting", context.now, {
      reason: "step_blocked",
      detail: `A person has blocked the step ${blocked.join(" and ")}.`,
    });
  if (hasNewInput(dispatch)) return run(withFreshSteps(dispatch), "step");
  // Clear `cutShort`: files that a stopped step submitted later would replace the commit under audit.
  return andThen(report({ ...dispatch, cutShort: null }), (reported) =>
    enterAndRun(reported, "auditing", "audit", context),
  );
}

/** A returned step is the one whose failure stops the work. */
function nextMove({ steps, plan }: Dispatch): Step | "approval" | "split" | "step" | "nothing" {
  const ready = readySteps(steps);
  if (ready[0]?.role === PLANNER) return "step";
  const fatal = steps.find((step) => step.status === "failed" && !isSettled(step));
  if (fatal) return fatal;
  if (plan?.unapproved && hasUnfinishedSteps(steps)) return "approval";
  if (plan?.split && !plan.unapproved && splittable(steps).length > 1) return "split";
  return ready.length > 0 ? "step" : "nothing";
}

function failAt(dispatch: Dispatch, { name, role, error, failures }: Step, now: number): DispatchChange {
  const tries = failures === 1 ? "its only try" : `all ${failures} tries`;
  const why =
    role === PLANNER
      ? ({ reason: "plan_unreadable", detail: `The planner gave no usable plan in ${tries}.` } as const)
      : ({ reason: "step_failed", detail: `The step ${name} failed ${tries}.` } as const);
  return getStuck(dispatch, why, now, [{ fault: "worker_failed", detail: why.detail, output: error ?? "" }]);
}

/** An attempt is reported once, even if a conflict sends it through the worker again. */
function report(before: Dispatch): DispatchChange {
  const files = before.steps.flatMap((step) => step.files).slice(-MOST_ATTACHMENTS);
  const dispatch = { ...before, steps: before.steps.map((step) => ({ ...step, files: [] })) };
  const { round } = dispatch;
  if (round.attempts.length >= dispatch.attempt) return unchanged(dispatch);
  const attempts = [...round.attempts, { report: reportText(dispatch), commit: null, gaps: [] }];
  const reported = { ...dispatch, round: { ...round, attempts } };
  return after([{ kind: "post", comment: "work-report", dispatch: reported, files }], unchanged(reported));
}

function reportText({ plan, steps }: Dispatch): string {
  const last = steps.at(-1);
  if (!plan || last?.added) return last?.output ?? "";
  return visibleSteps(steps)
    .map(({ name, title = name, status, output, error }) =>
      `**${title}** (${status})\n\n${output ?? error ?? ""}`.trim(),
    )
    .join("\n\n");
}

export function showStatusIfPlanned(dispatch: Dispatch): DispatchChange {
  return dispatch.plan ? showStatus(dispatch) : unchanged(dispatch);
}

function hasNewInput(dispatch: Dispatch): boolean {
  return hasUnreadReplies(dispatch) || isTaskOutdated(dispatch);
}

/** Includes the explanation and the choices, without which an answer such as "the third one" means nothing. */
function wholeQuestion({ explanation, text, choices = [] }: StepFinished): string {
  const numbered = choices.map((choice, index) => `${index + 1}. ${choice}`).join("\n");
  return [explanation, text, numbered].filter(Boolean).join("\n\n");
}

/** Each step starts from the task as it stands, and the auditor judges against exactly what the worker was given. */
function withLatestTask(dispatch: Dispatch): Dispatch {
  const { task, trustedText, replies } = dispatch;
  if (!task) return dispatch;
  const round = isTaskOutdated(dispatch) ? { ...dispatch.round, taskChanged: true } : dispatch.round;
  return { ...dispatch, round, task: withReplies({ ...task, ...trustedText }, replies) };
}
