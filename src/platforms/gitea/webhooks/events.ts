/** What the webhook must subscribe to, by the names that the API takes. */
export const WEBHOOK_EVENTS: string[] = [
  "issues",
  "issue_assign",
  "issue_label",
  "issue_comment",
  "pull_request",
  "pull_request_comment",
  "pull_request_review",
  "pull_request_sync",
  "push",
  "status",
];
