import type { StandInIssue } from "../../test/stand-ins/tracker-stand-in.js";
import type { Story } from "./plan.js";

interface Ending {
  state: string;
  reason: string | null;
  attempt: number;
  /** The headings of the bot's comments other than the status, in order. */
  comments: string[];
  pings: string[];
  pullRequest: "open" | "closed" | null;
}

const on = (heading: string, attempt: number): string => `${heading}: attempt ${attempt} of 2`;
const FAILED_ONCE = [on("Work report", 1), on("Audit failed", 1), on("Work report", 2)];
const PASSES: Ending = {
  state: "done",
  reason: null,
  attempt: 1,
  comments: [on("Work report", 1), on("Audit passed", 1)],
  pings: [],
  pullRequest: "open",
};

/** How each story ends when nothing goes wrong, and so how it must end whatever goes wrong. */
export const EXPECTED: Record<Story["kind"], Ending> = {
  passes: PASSES,
  planned: PASSES,
  rework: { ...PASSES, attempt: 2, comments: [...FAILED_ONCE, on("Audit passed", 2)] },
  question: { ...PASSES, comments: ["Question", ...PASSES.comments], pings: ["dispatch.waiting"] },
  closed: { ...PASSES, pullRequest: "closed" },
  stuck: {
    state: "stuck",
    reason: "attempts_exhausted",
    attempt: 2,
    comments: [...FAILED_ONCE, on("Stuck", 2)],
    pings: ["dispatch.stuck"],
    pullRequest: null,
  },
  cancelled: {
    state: "cancelled",
    reason: "unassigned",
    attempt: 1,
    comments: [],
    pings: [],
    pullRequest: null,
  },
};

export function titleOf({ number }: Pick<Story, "number">): string {
  return `Story number ${number} of the plan`;
}

/** What the bot has written on an issue. */
export function threadOf(
  issue: StandInIssue,
): Record<"statuses" | "comments", { heading: string; body: string }[]> {
  const all = issue
    .comments()
    .filter(({ byBot }) => byBot)
    .map(({ body }) => ({ heading: /^#+ (.*)$/m.exec(body)?.[1] ?? "", body }));
  const statuses = all.filter(({ heading }) => heading.startsWith("Countersign:"));
  return { statuses, comments: all.filter((comment) => !statuses.includes(comment)) };
}
