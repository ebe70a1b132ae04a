import type { Progress } from "./operations.js";

type WorkflowState = Progress["team"]["states"]["nodes"][number];

export function isClosedType(stateType: string): boolean {
  return ["completed", "canceled", "duplicate"].includes(stateType);
}

export function isOpen({ state, archivedAt, trashed }: Omit<Progress, "team">): boolean {
  return !isClosedType(state.type) && archivedAt === null && !trashed;
}

/** The state to move the issue to when work starts, if it should move. */
export function stateForWork(issue: Progress): WorkflowState | undefined {
  return isOpen(issue) && issue.state.type !== "started" ? startedStates(issue)[0] : undefined;
}

/** The state to move the issue to on delivery, if it should move. Review has no type, so the name must tell. */
export function stateForReview(issue: Progress): WorkflowState | undefined {
  const review = startedStates(issue).find((state) => /\breview/i.test(state.name));
  return isOpen(issue) && review?.id !== issue.state.id ? review : undefined;
}

function startedStates({ team }: Progress): WorkflowState[] {
  return team.states.nodes
    .filter((state) => state.type === "started")
    .sort((a, b) => a.position - b.position);
}
