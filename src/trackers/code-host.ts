export interface HostedRepo {
  cloneUrl: string;
  /** The repo's page, such as `https://github.com/acme/api`. */
  webUrl: string;
}

export interface PullRequestDraft {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export interface PullRequestFacts {
  state: "open" | "merged" | "closed";
  /** The commit at the tip of its branch. */
  head: string;
  /** False too while the host has not worked it out. */
  conflicted: boolean;
}

/** Where pull requests go. It fails as a `Tracker` does, and every write is safe to repeat. */
export interface CodeHost {
  locate(repo: string, signal: AbortSignal): Promise<HostedRepo>;
  /** The `Authorization` header for one git operation over HTTP, with enough life left to finish it. */
  gitAuthorization(repo: string, signal: AbortSignal): Promise<string>;
  /** Opens the branch's pull request, or updates the body of the open one. Returns its URL. */
  ensurePullRequest(repo: string, draft: PullRequestDraft, signal: AbortSignal): Promise<string>;
  readPullRequest(repo: string, number: number, signal: AbortSignal): Promise<PullRequestFacts>;
  /** Sets the `countersign/audit` status of a commit to success. */
  markAudited(
    repo: string,
    commit: string,
    description: string,
    url: string,
    signal: AbortSignal,
  ): Promise<void>;
}
