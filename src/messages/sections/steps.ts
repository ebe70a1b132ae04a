import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { IssueText } from "../../dispatch/model/issue.js";
import { ancestorsOf, readySteps, type Step, visibleSteps } from "../../dispatch/model/steps.js";
import type { TrackerWrite } from "../../dispatch/model/tracker-write.js";
import { paragraphs, renderWithin, type Room } from "../layout.js";
import { codeSpan, plainSubject } from "../safe-text.js";

type SessionPlan = NonNullable<Extract<TrackerWrite, { kind: "status" }>["plan"]>;

const IN_SESSION: Record<Step["status"], SessionPlan[number]["status"]> = {
  pending: "pending",
  blocked: "pending",
  running: "inProgress",
  done: "completed",
  failed: "canceled",
  skipped: "canceled",
};

/** The steps as a task list, or null for the single default step. */
export function checklist({ plan, steps }: Dispatch, room: Room, { prompts = false } = {}): string | null {
  if (!plan) return null;
  const heading = plan.workflow === null ? "Plan" : `Workflow ${codeSpan(plan.workflow)}`;
  const line = ({ name, title, status, note, prompt }: Step): string =>
    [
      `- [${status === "done" ? "x" : " "}] ${codeSpan(name)}`,
      title && room.inline(title, 200),
      status !== "done" &&
        status !== "pending" &&
        `(**${status}**${note ? `: ${room.inline(note, 200)}` : ""})`,
      prompts && title && `— ${room.inline(prompt, 600)}`,
    ]
      .filter(Boolean)
      .join(" ");
  return paragraphs(
    `**${heading}.** ${room.inline(plan.why, 1000)}`,
    room.rows(visibleSteps(steps), line) || "The planner is writing it.",
  );
}

export function sessionPlan({ plan, steps }: Dispatch): SessionPlan | undefined {
  const shown = plan ? visibleSteps(steps) : [];
  return shown.length > 0
    ? shown.map(({ name, title = name, status }) => ({ content: title, status: IN_SESSION[status] }))
    : undefined;
}

export function whatComesNext({ state, steps }: Dispatch): string | null {
  if (state === "auditing") return "If the audit passes, the work is delivered.";
  if (state !== "dispatched" && state !== "working" && state !== "rework") return null;
  const next = readySteps(
    steps.map((step) => (step.status === "running" ? { ...step, status: "done" } : step)),
  );
  if (visibleSteps(steps).length === 0) return "The work comes next, and then the audit.";
  return next.length > 0
    ? `Next is ${next.map(({ name }) => codeSpan(name)).join(" and ")}.`
    : "The audit comes next.";
}

export function subIssueText(
  { issue, task, steps, checkpoint }: Dispatch,
  step: Step,
  limit: number,
): IssueText {
  const ancestors = ancestorsOf(steps, step.name);
  const findings = visibleSteps(steps).filter(
    ({ name, readOnly, output }) => readOnly && output && ancestors.has(name),
  );
  const description = renderWithin(limit, (room) =>
    paragraphs(
      room.quote(step.prompt),
      `This is one step of ${issue.url ? `[${issue.identifier}](${issue.url})` : issue.identifier}, and only this step is to be done here. For context, that issue says:`,
      room.quote(`${issue.title}\n\n${(task?.description ?? "").replace(/^(\s*[-*+]) \[ \]/gm, "$1")}`),
      ...findings.map(
        ({ name, output }) => `The step ${codeSpan(name)} found:\n\n${room.quote(output ?? "")}`,
      ),
      step.status === "done" && checkpoint && `An unaudited draft is in ${codeSpan(checkpoint.ref)}.`,
    ),
  );
  return { title: plainSubject(step.title ?? step.name), description };
}
