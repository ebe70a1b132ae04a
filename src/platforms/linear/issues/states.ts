import type { IssueWorkflow } from "../api/operations.js";

type WorkflowState = IssueWorkflow["team"]["states"]["nodes"][number];

export function isClosedType(stateType: string): boolean {
  return ["completed", "canceled", "duplicate"].includes(stateType);
}

export function isOpen({ state, archivedAt, trashed }: Omit<IssueWorkflow, "team">): boolean {
  return !isClosedType(state.type) && archivedAt === null && !trashed;
}

/** The state to move the issue to when work starts, if it should move. */
export function stateForWork(issue: IssueWorkflow): WorkflowState | undefined {
  return isOpen(issue) && issue.state.type !== "started" ? statesOf(issue, "started")[0] : undefined;
}

/** The state to move the issue to on delivery, if it should move. Review has no type, so the name must tell. */
export function stateForReview(issue: IssueWorkflow): WorkflowState | undefined {
  const review = statesOf(issue, "started").find((state) => /\breview/i.test(state.name));
  return isOpen(issue) && review?.id !== issue.state.id ? review : undefined;
}

/** The state to move the issue to when its work is merged, if it should move. */
export function stateForMerge(issue: IssueWorkflow): WorkflowState | undefined {
  return isOpen(issue) ? statesOf(issue, "completed")[0] : undefined;
}

/** The state to move the issue to when its merge is reverted, if it should move. A cancelled issue stays cancelled. */
export function stateForRevert(issue: IssueWorkflow): WorkflowState | undefined {
  const isCompleted = issue.state.type === "completed" && issue.archivedAt === null && !issue.trashed;
  return isCompleted ? statesOf(issue, "unstarted")[0] : undefined;
}

function statesOf({ team }: IssueWorkflow, type: string): WorkflowState[] {
  return team.states.nodes.filter((state) => state.type === type).sort((a, b) => a.position - b.position);
}
