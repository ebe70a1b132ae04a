// What Countersign needs of GitHub. `init` asks for it, and `doctor` checks it.

interface Permission {
  key: string;
  /** As GitHub's settings page has it. */
  name: string;
  level: "read" | "write";
  /** What is lost without it, if it is optional. */
  without?: string;
  /** A fine-grained token cannot have it, or has no use for it. */
  notFineGrained?: true;
}

export const PERMISSIONS: readonly Permission[] = [
  { key: "contents", name: "Contents", level: "write" },
  { key: "issues", name: "Issues", level: "write" },
  { key: "pull_requests", name: "Pull requests", level: "write" },
  { key: "statuses", name: "Commit statuses", level: "write" },
  { key: "metadata", name: "Metadata", level: "read" },
  {
    key: "checks",
    name: "Checks",
    level: "read",
    without: "failed check runs are not seen",
    notFineGrained: true,
  },
  {
    key: "actions",
    name: "Actions",
    level: "read",
    without: "the worker gets no log of a failed job",
    notFineGrained: true,
  },
  {
    key: "merge_queues",
    name: "Merge queues",
    level: "read",
    without: "a merge group of GitHub's merge queue may be noticed late",
    notFineGrained: true,
  },
];

/** Each event's name in the API, and on the settings page. */
export const EVENTS: Readonly<Record<string, string>> = {
  issues: "Issues",
  issue_comment: "Issue comments",
  pull_request: "Pull requests",
  pull_request_review: "Pull request reviews",
  pull_request_review_comment: "Pull request review comments",
  push: "Pushes",
  check_run: "Check runs",
  status: "Statuses",
  merge_group: "Merge groups",
};

export const FINE_GRAINED_REACH =
  "A fine-grained token reaches only the repos of its own account, or of an organisation that the account is a member of.";

export const OWN_ACCOUNT_REVIEWS =
  "GitHub does not let an account approve or request changes on its own pull request.";

export function describePermission({ name, level }: Permission): string {
  return `${name} (${level === "write" ? "read and write" : "read"})`;
}

/** The website that belongs to an API URL, such as `https://github.com`. */
export function siteOf(apiUrl: string): string {
  return apiUrl.endsWith("/api/v3") ? apiUrl.slice(0, -"/api/v3".length) : apiUrl.replace("//api.", "//");
}
