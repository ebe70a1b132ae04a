import type { Reply } from "./replies.js";

export type Operation =
  | "read-user"
  | "list-branch-rules"
  | "read-ruleset"
  | "read-protection"
  | "create-commit"
  | "read-app"
  | "register-app"
  | "convert-manifest"
  | "read-installation"
  | "create-token"
  | "read-repo"
  | "read-permission"
  | "read-issue"
  | "read-edits"
  | "list-issues"
  | "list-events"
  | "list-repo-comments"
  | "list-comments"
  | "create-comment"
  | "edit-comment"
  | "delete-comment"
  | "read-pull-request"
  | "list-pull-requests"
  | "create-pull-request"
  | "edit-pull-request"
  | "merge-pull-request"
  | "read-merge-state"
  | "read-queue-entry"
  | "read-closed-issues"
  | "enqueue"
  | "dequeue"
  | "compare"
  | "list-statuses"
  | "create-status"
  | "list-reviews"
  | "list-inline-comments"
  | "reply-in-thread"
  | "list-pull-events"
  | "list-review-requests"
  | "request-review"
  | "list-check-runs"
  | "read-combined-status"
  | "read-check-run"
  | "list-annotations"
  | "read-job-log"
  | "read-upload"
  | "read-storage"
  | "set-draft"
  | "edit-issue"
  | "list-blockers"
  | "create-issue"
  | "list-sub-issues"
  | "add-sub-issue"
  | "add-blocker"
  | "add-labels"
  | "remove-label"
  | "create-reaction"
  | "git-fetch"
  | "git-push";

export interface Fault {
  on: Operation;
  times?: number;
  /** `after` does what was asked and then fails, as when a reply is lost. The default is `before`. */
  when?: "before" | "after";
  /** An HTTP status (502 by default), a rate limit, a proxy's page of refusal, a dropped connection, or no answer at all. */
  as?: number | "primary-limit" | "secondary-limit" | "too-quick" | "proxy-page" | "disconnect" | "silence";
  /** How long a rate limit says to wait. Without it, a secondary limit does not say. */
  seconds?: number;
}

export type FaultChooser = (request: {
  method: string;
  name: string;
}) => "rate-limit" | "error" | "lost-reply" | undefined;

const CHOICES = {
  "rate-limit": { as: "secondary-limit", seconds: 1 },
  error: { as: 502 },
  "lost-reply": { as: "disconnect", when: "after" },
} as const;

export function isGit(operation: string): boolean {
  return operation.startsWith("git-");
}

export class Faults {
  choose: FaultChooser | undefined;
  readonly #queue: { fault: Fault; left: number }[] = [];

  /** Returns a function that ends the fault early. */
  add(fault: Fault): () => void {
    const entry = { fault, left: fault.times ?? 1 };
    this.#queue.push(entry);
    return () => void (entry.left = 0);
  }

  take(operation: Operation, method: string): Fault | undefined {
    const next = this.#queue.find(({ fault, left }) => fault.on === operation && left > 0);
    if (next) next.left -= 1;
    if (next || isGit(operation)) return next?.fault;
    const choice = this.choose?.({ method, name: operation });
    return choice && { on: operation, ...CHOICES[choice] };
  }
}

export function replyFor({ as = 502, seconds }: Fault): Reply | "disconnect" | "silence" {
  if (as === "disconnect" || as === "silence") return as;
  if (as === "proxy-page")
    return {
      status: 403,
      headers: { "content-type": "text/html" },
      body: Buffer.from("<html><h1>Forbidden</h1></html>"),
    };
  if (as === "too-quick") {
    const errors = [
      { resource: "IssueComment", code: "abuse", field: "base", message: "was submitted too quickly" },
    ];
    return { status: 422, body: { message: "Validation Failed", errors } };
  }
  if (as === "primary-limit") {
    const reset = String(Math.ceil(Date.now() / 1000) + (seconds ?? 3600));
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
    return { status: 403, headers, body: { message: "API rate limit exceeded" } };
  }
  if (as === "secondary-limit") {
    const message =
      "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
    return {
      status: 403,
      headers: seconds === undefined ? {} : { "retry-after": String(seconds) },
      body: { message },
    };
  }
  return { status: as, body: { message: as >= 500 ? "Server Error" : "Refused" } };
}
