import type { Change, Circumstances } from "./decision.js";
import type { Dispatch, Target } from "./dispatch.js";
import type { TaskRead } from "./events.js";
import type { Issue, Withdrawal } from "./issue.js";
import { withdraw } from "./requests.js";
import { undoRound } from "./rounds.js";
import { ask, getStuck, startRun } from "./transitions.js";
import { withFreshSteps } from "./working.js";

export function onTaskRead(before: Dispatch, event: TaskRead, world: Circumstances): Change {
  const { issue, task, route } = event;
  const editedMeanwhile = before.editedAt !== event.editedAt;
  const trustedText = editedMeanwhile
    ? before.trustedText
    : { title: task.title, description: task.description };
  const dispatch: Dispatch = { ...before, issue: { ...issue, title: task.title }, task, trustedText };

  // Webhooks overtake each other, so the request may have been taken back before it arrived.
  const withdrawal = withdrawalIn(event, dispatch);
  if (withdrawal) {
    // Thanking the bot on an issue that its pull request closed must not undo `done`.
    const undone = dispatch.round.number > 1 ? undoRound(dispatch, world.now) : null;
    return undone ?? withdraw(dispatch, withdrawal, dispatch.round.at);
  }

  if ("target" in route)
    return startRun(
      withFreshSteps(aimAt({ ...dispatch, triage: route.triage }, route.target)),
      "step",
      world,
    );
  if (route.candidates.length === 0) {
    const detail = "No repository in the configuration matches this issue.";
    return getStuck(dispatch, { reason: "no_repo", detail }, world.now);
  }
  const detail = `This issue matches several repositories: ${route.candidates.join(", ")}. Which one is it for?`;
  return ask(dispatch, { reason: "ambiguous_repo", detail }, world.now);
}

function withdrawalIn({ standing }: TaskRead, { round }: Dispatch): Withdrawal | null {
  if (!standing.open) return "closed";
  if (standing.assigned || standing.labelled) return null;
  if (round.trigger === "assignment") return "unassigned";
  return round.trigger === "label" ? "unlabelled" : null;
}

function aimAt(dispatch: Dispatch, place: Omit<Target, "branch">): Dispatch {
  if (dispatch.target?.repo === place.repo) {
    const target = { ...dispatch.target, ...place };
    if ((dispatch.delivery?.state ?? "open") === "open") return { ...dispatch, target };
    // That branch has had its day. A squashed or rejected change would come back with it.
    const predecessors = (target.predecessors ?? 0) + 1;
    const branch = `${branchFor(dispatch.issue)}-${predecessors + 1}`;
    return startAfresh(dispatch, { ...target, predecessors, branch });
  }
  // Work done for another repository means nothing in this one.
  return startAfresh(dispatch, { ...place, branch: branchFor(dispatch.issue) });
}

function startAfresh(dispatch: Dispatch, target: Target): Dispatch {
  return { ...dispatch, target, checkpoint: null, audit: null, approvals: [], delivery: null };
}

function branchFor({ identifier, title }: Issue): string {
  const key = identifier.slice(identifier.lastIndexOf("#") + 1);
  const words = `${key} ${title}`.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const slug = (words.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 50).replace(/-$/, "");
  return `countersign/${slug}`;
}
