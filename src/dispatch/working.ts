import { after, andThen, type Change, type Circumstances, type Effect } from "./decision.js";
import { hasUnreadReplies } from "./conversation.js";
import type { Dispatch } from "./dispatch.js";
import type { StepFinished } from "./events.js";
import { followUp, undoRound } from "./rounds.js";
import { ask, enter, enterAndRun, getStuck, startRun } from "./transitions.js";

export function withFreshSteps(dispatch: Dispatch): Dispatch {
  return { ...dispatch, steps: [{ name: "work", output: null }] };
}

export function currentStep({ steps }: Dispatch): Dispatch["steps"][number] | undefined {
  return steps.find(({ output }) => output === null);
}

/** The state follows the work: it says `working` only once a worker has really been given its turn. */
export function onStepStarted(before: Dispatch, { now }: Circumstances): Change {
  const dispatch = withLatestTask({ ...before, cutShort: null });
  if (dispatch.state === "working") return { dispatch, effects: [] };
  const working = enter(dispatch, "working", now);
  if (dispatch.round.attempts.length > 0) return working;
  return andThen(working, (next) => ({
    dispatch: next,
    effects: [{ kind: "advance-issue", to: "started", dispatch: next }],
  }));
}

export function onStepFinished(before: Dispatch, event: StepFinished, world: Circumstances): Change {
  const { checkpoint, status, text } = event;
  // Where no reply started the round, an answer is no way past the audit: it stands as the report.
  const undone = status === "answer" ? undoRound(before, world.now) : null;
  if (undone) {
    const answer: Effect = {
      kind: "answer",
      issue: before.round.place ?? before.issue,
      text,
      from: "worker",
      session: null,
    };
    return followUp(after([answer], undone), world);
  }
  const { always, refused, once } = before.permissions;
  const asked = (event.denied ?? []).filter((tool) => ![...always, ...refused, ...once].includes(tool));
  const permissions = { always, refused, asked, once: [] };
  const dispatch: Dispatch = {
    ...before,
    checkpoint,
    cutShort: null,
    permissions,
    question: status === "question" ? text : null,
  };

  // What someone said meanwhile may change the work, answer the question or lift the block.
  if (hasUnreadReplies(dispatch)) return startRun(dispatch, "step", world);
  if (asked.length > 0) {
    const detail = `The worker asks to use ${asked.join(", ")}. It says: ${text}`;
    return ask(dispatch, { reason: "permission_needed", detail }, world.now, [
      "approve",
      "approve always",
      "Do without it",
    ]);
  }
  if (status === "question")
    return ask(dispatch, { reason: "question", detail: text }, world.now, event.choices);
  if (status === "blocked") return getStuck(dispatch, { reason: "blocked", detail: text }, world.now);

  const finished = currentStep(dispatch);
  const steps = dispatch.steps.map((step) => (step === finished ? { ...step, output: text } : step));
  const next = { ...dispatch, steps };
  if (currentStep(next)) return startRun(next, "step", world);
  return andThen(report(next, event), (reported) => enterAndRun(reported, "auditing", "audit", world));
}

/** An attempt is reported once, even if a conflict sends it through the worker again. */
function report(dispatch: Dispatch, { text, files }: StepFinished): Change {
  const { round } = dispatch;
  if (round.attempts.length >= dispatch.attempt) return { dispatch, effects: [] };
  const attempts = [...round.attempts, { report: text, commit: null, gaps: [] }];
  const reported = { ...dispatch, round: { ...round, attempts } };
  return {
    dispatch: reported,
    effects: [{ kind: "post", comment: "work-report", dispatch: reported, files }],
  };
}

/** The task changes only here, so the auditor judges against exactly what the worker was given. */
function withLatestTask(dispatch: Dispatch): Dispatch {
  const { task, trustedText, replies } = dispatch;
  if (!task) return dispatch;
  const unread = replies
    .filter((reply) => !task.remarks.some(({ id }) => id === reply.id))
    .map(({ id, author, body }) => ({ id, author, body }));
  return { ...dispatch, task: { ...task, ...trustedText, remarks: [...task.remarks, ...unread] } };
}
