import { shorten } from "../../common/text.js";
import { type Decision, withFields } from "../decision.js";
import { stoppedForApproval } from "../model/audit-report.js";
import type { Dispatch } from "../model/dispatch.js";
import type { Commanded, Event, Feedback } from "../model/events.js";
import { countUnverified, gradeOf } from "../model/grade.js";
import { OBSTACLES } from "../model/reasons.js";
import type { DispatchTally, MergeCounter, TallyProblem } from "../model/tally.js";
import { isTaskOutdated } from "../model/task-changes.js";

const MOST_KEPT = 10;
const LONGEST_PROBLEM = 200;
const LONGEST_LESSON = 500;
/**
 * Commands that do not count as a person's intervention. A pause counts on `resume`, since `countersign run`
 * pauses whenever it exits.
 */
const NO_TOUCH: Commanded["verb"][] = ["status", "help", "ack", "resend", "pause"];

interface CountedEvent {
  before: Dispatch;
  after: Dispatch;
  event: Event;
  now: number;
}

/** Counts an accepted event. The effects get the new tally too, since the last comment quotes it. */
export function withTally(before: Dispatch | null, event: Event, decision: Decision, now: number): Decision {
  const after = decision.dispatch;
  if (!before || !after) return decision;
  const input = { before, after, event, now };
  const tally = [countWork, countPeople, countPullEnding, countChange, countMerges, noteProblems].reduce(
    (counted, count) => count(counted, input),
    before.tally,
  );
  const effects = withFields(decision.effects, { tally, updatedAt: now });
  return { ...decision, dispatch: { ...after, tally }, effects };
}

function countWork(earlier: DispatchTally, { before, after, event, now }: CountedEvent): DispatchTally {
  const sameRound = after.round.number === before.round.number;
  const added = sameRound ? after.round.attempts.length - before.round.attempts.length : 0;
  const attempt = `${after.round.number}.${after.attempt}`;
  const isNew = added > 0 && attempt !== earlier.reopened;
  const tally = {
    ...earlier,
    attempts: earlier.attempts + (isNew ? 1 : 0),
    ...(added < 0 && { reopened: attempt }),
  };
  switch (event.type) {
    case "run-started": {
      const writes = after.steps.some(
        ({ status, role, readOnly }) => status === "running" && role !== null && !readOnly,
      );
      const isFirst = writes && after.run?.started && tally.attempts === 0;
      return isFirst ? { ...tally, agent: event.agents?.[0] ?? tally.agent } : tally;
    }
    case "audit-finished": {
      // The verdict on a task that has changed is thrown away.
      if (isTaskOutdated(before) || stoppedForApproval(event.report)) return tally;
      const found = (event.report.lessons ?? []).map((lesson) => shorten(lesson, LONGEST_LESSON));
      const gaps = [...new Set([...tally.gaps, ...found])].slice(-MOST_KEPT);
      return { ...tally, gaps, passedFirst: tally.passedFirst ?? event.report.passed };
    }
    case "delivered": {
      const msToDone = tally.msToDone ?? Math.max(0, now - after.createdAt);
      const proven =
        tally.proven + Number(before.audit !== null && gradeOf(before.audit)?.grade === "proven");
      const unverified = before.audit ? countUnverified(before.audit) : 0;
      return { ...tally, passes: tally.passes + 1, proven, unverified, passStands: true, gaps: [], msToDone };
    }
    case "published":
      return { ...tally, passStands: false };
    case "expired":
      return { ...tally, hard: [], gaps: [] };
    default:
      return tally;
  }
}

function countPeople(tally: DispatchTally, input: CountedEvent): DispatchTally {
  const { before, after, event } = input;
  if (event.type === "commanded")
    return NO_TOUCH.includes(event.verb) ? tally : { ...tally, touches: tally.touches + 1 };
  if (event.type !== "pull-inspected") return tally;
  const { head = null } = event;
  const isNewHead =
    head !== null && !before.delivery?.heads.includes(head) && after.delivery?.heads.includes(head);
  const pushed =
    isNewHead && head !== tally.lastPush ? { ...tally, touches: tally.touches + 1, lastPush: head } : tally;
  const reviews = newFeedback(input, "review").length;
  const mentions = (event.reviews ?? []).filter(
    ({ id, mention }) => mention && !before.delivery?.heard.includes(id),
  );
  const touched = { ...pushed, touches: pushed.touches + reviews + mentions.length };
  return reviews > 0 ? withRejection(touched) : touched;
}

function countPullEnding(tally: DispatchTally, { before, event }: CountedEvent): DispatchTally {
  const url = before.delivery?.pullRequest;
  const ending = event.type === "task-read" ? event.pullState : "state" in event ? event.state : undefined;
  if (!url || url === tally.lastMerged) return tally;
  if (ending === "merged") return { ...tally, merged: tally.merged + 1, lastMerged: url, passStands: false };
  return ending === "closed" ? withRejection(tally) : tally;
}

/** Counts a pull request that people changed or had changed, under the grade that they saw. */
function countChange(earlier: DispatchTally, input: CountedEvent): DispatchTally {
  const { before, event } = input;
  const url = before.delivery?.state === "open" ? before.delivery.pullRequest : null;
  const tally =
    url && url !== earlier.lastChanged && isChangeAfterReview(earlier, input)
      ? { ...plusOne(earlier, `changed:${earlier.deliveredGrade ?? "ungraded"}`), lastChanged: url }
      : earlier;
  if (event.type === "published") return { ...tally, deliveredGrade: null };
  if (event.type !== "delivered") return tally;
  return { ...tally, deliveredGrade: (before.audit && gradeOf(before.audit)?.grade) ?? null };
}

function isChangeAfterReview(tally: DispatchTally, input: CountedEvent): boolean {
  const { before, after, event } = input;
  if (event.type === "delivered")
    return before.round.trigger === "command" && after.delivery?.commit !== before.delivery?.commit;
  if (event.type !== "pull-inspected") return false;
  // A person can push and merge before the push is seen.
  const pushedAndMerged =
    event.state === "merged" &&
    !after.landing?.ground &&
    event.head &&
    !before.delivery?.heads.includes(event.head);
  return (
    Boolean(pushedAndMerged) ||
    tally.lastPush !== before.tally.lastPush ||
    newFeedback(input, "review").length > 0
  );
}

function countMerges(earlier: DispatchTally, { before, after }: CountedEvent): DispatchTally {
  return (after.watched ?? []).reduce((tally, { commit, grade, revert }) => {
    const known = before.watched?.find((merge) => merge.commit === commit);
    const merged = known ? tally : plusOne(tally, `merged:${grade ?? "ungraded"}`);
    return revert && !known?.revert ? plusOne(merged, `reverted:${grade ?? "ungraded"}`) : merged;
  }, earlier);
}

function plusOne(tally: DispatchTally, counter: MergeCounter): DispatchTally {
  return { ...tally, byGrade: { ...tally.byGrade, [counter]: (tally.byGrade[counter] ?? 0) + 1 } };
}

function withRejection(tally: DispatchTally): DispatchTally {
  return tally.passStands ? { ...tally, rejected: tally.rejected + 1, passStands: false } : tally;
}

function newFeedback({ before, after, event }: CountedEvent, kind: Feedback["kind"]): Feedback[] {
  const isNew = (id: string): boolean =>
    !before.delivery?.heard.includes(id) && after.delivery?.heard.includes(id) === true;
  const feedback = event.type === "pull-inspected" ? (event.feedback ?? []) : [];
  return feedback.filter((item) => item.kind === kind && isNew(item.remark.id));
}

function noteProblems(tally: DispatchTally, input: CountedEvent): DispatchTally {
  const all = [...tally.hard, ...problemsIn(input)].map(({ kind, text }) => ({
    kind,
    text: shorten(text, LONGEST_PROBLEM),
  }));
  const distinct = all.filter((one, index) => all.findIndex(({ text }) => text === one.text) === index);
  return { ...tally, hard: distinct.slice(-MOST_KEPT) };
}

function problemsIn(input: CountedEvent): TallyProblem[] {
  const { before, after, event } = input;
  switch (event.type) {
    case "audit-finished":
      return event.report.passed || isTaskOutdated(before)
        ? []
        : event.report.gaps.map((text) => ({ kind: "gap", text }));
    case "run-failed":
      return [{ kind: "crash", text: event.failure.detail }];
    case "run-started":
      return before.run?.started ? [{ kind: "crash", text: "A run was lost with its node." }] : [];
    case "step-finished":
    case "step-settled":
      return after.steps
        .filter(({ name, failures }) =>
          before.steps.some((step) => step.name === name && step.failures < failures),
        )
        .map(({ name, error }) => ({ kind: "retry", text: `The step ${name} failed: ${error ?? ""}` }));
    case "overtaken":
      return [{ kind: event.by === "conflict" ? "conflict" : "moved", text: OBSTACLES[event.by] }];
    default:
      return newFeedback(input, "conflict").map(() => ({
        kind: "conflict",
        text: "The pull request came into conflict with its base.",
      }));
  }
}
