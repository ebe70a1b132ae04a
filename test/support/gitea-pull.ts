import { until } from "../e2e/support/until.js";
import type { Files } from "../stand-ins/git-remote.js";
import { GiteaIssue } from "./gitea-issue.js";
import type { GiteaRepo } from "./gitea-repo.js";
import { GiteaRefusal } from "./gitea-user.js";

const REVIEW_EVENTS = { CHANGES_REQUESTED: "REQUEST_CHANGES", COMMENTED: "COMMENT", APPROVED: "APPROVED" };

export interface NewGiteaReview {
  state?: keyof typeof REVIEW_EVENTS;
  body?: string;
  comments?: { path: string; line: number; body: string }[];
  by?: string;
}

interface InlineComment {
  id: number;
  body: string;
  path: string;
  position: number;
  pull_request_review_id: number;
}

/** What people do to a pull request on a real Gitea. */
export class GiteaPull {
  readonly conversation: GiteaIssue;
  readonly #path: string;

  constructor(
    readonly repo: GiteaRepo,
    readonly number: number,
  ) {
    this.conversation = new GiteaIssue(repo, number);
    this.#path = `/pulls/${number}`;
  }

  async review({ state = "CHANGES_REQUESTED", body = "", comments = [], by }: NewGiteaReview): Promise<void> {
    await this.repo.act(by, "POST", `${this.#path}/reviews`, {
      event: REVIEW_EVENTS[state],
      body,
      comments: comments.map(({ line, ...comment }) => ({ ...comment, new_position: line })),
    });
  }

  approve(by?: string): Promise<void> {
    return this.review({ state: "APPROVED", by });
  }

  async head(): Promise<string> {
    return (await this.#read()).head.sha;
  }

  async mergeCommit(): Promise<string | null> {
    return (await this.#read()).merge_commit_sha;
  }

  /** A person's commit on its branch, in the fork if it has one. Returns its id. */
  async push(files: Files): Promise<string> {
    const { label, repo: home } = (await this.#read()).head;
    const isFork = home.full_name !== this.repo.fullName;
    const commit = await this.repo
      .other(home.full_name)
      .push(files, label, { by: isFork ? "outsider" : "maintainer" });
    // Gitea updates the pull request in the background.
    await until("the pull request to follow", async () => {
      const timeline = await this.repo.api<{ type: string; body: string }[]>(
        "GET",
        `/issues/${this.number}/timeline`,
      );
      return timeline.some(({ type, body }) => type === "pull_push" && body.includes(commit));
    });
    await this.repo.afterAction();
    return commit;
  }

  async revert(): Promise<string> {
    const { merge_commit_sha: commit, head, base } = await this.#read();
    if (!commit) throw new Error(`Pull request ${this.number} is not merged.`);
    return this.repo.revert({ commit, head: head.sha }, base.label);
  }

  /** Oldest first, each with the bodies of the comments after its first. Gitea's thread is the comments on one line. */
  async threads(): Promise<{ id: number; replies: string[] }[]> {
    const threads = new Map<string, { id: number; replies: string[] }>();
    for (const { id, body, path, position } of await this.#inlineComments()) {
      const thread = threads.get(`${path}:${position}`);
      if (thread) thread.replies.push(body);
      else threads.set(`${path}:${position}`, { id, replies: [] });
    }
    return [...threads.values()];
  }

  /** With the website's Reply button, which the API lacks. The reply joins the review that began the thread. */
  async reply(thread: number, body: string, by?: string): Promise<void> {
    const first = (await this.#inlineComments()).find(({ id }) => id === thread);
    if (!first) throw new Error(`Pull request ${this.number} has no thread ${thread}.`);
    await this.repo.org.user(by).submitForm(`/${this.repo.fullName}${this.#path}/files/reviews/comments`, {
      origin: "timeline",
      side: "proposed",
      path: first.path,
      line: String(first.position),
      reply: String(first.pull_request_review_id),
      single_review: "true",
      content: body,
    });
    await this.repo.afterAction();
  }

  /** Everyone who was asked for a review, once for each time. */
  async asked(): Promise<string[]> {
    const timeline = await this.repo.api<
      {
        type: string;
        removed_assignee: boolean;
        assignee?: { login: string };
        assignee_team?: { name: string };
      }[]
    >("GET", `/issues/${this.number}/timeline`);
    return timeline
      .filter(({ type, removed_assignee }) => type === "review_request" && !removed_assignee)
      .map(
        ({ assignee, assignee_team }) => assignee?.login ?? `${this.repo.org.name}/${assignee_team?.name}`,
      );
  }

  async edit(fields: { title?: string; body?: string; base?: string }, by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", this.#path, fields);
  }

  async close(by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", this.#path, { state: "closed" });
  }

  async reopen(by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", this.#path, { state: "open" });
  }

  /** `fields` are those of the API's `MergePullRequestOption`. */
  async merge(by?: string, fields: object = {}): Promise<void> {
    // Gitea looks for conflicts in the background after each push, and refuses to merge until it knows.
    const outcome = await until("Gitea to look for conflicts", () =>
      this.repo.act(by, "POST", `${this.#path}/merge`, { Do: "merge", ...fields }).then(
        () => "merged" as const,
        (error: Error) => !(error instanceof GiteaRefusal && /try again later/i.test(error.message)) && error,
      ),
    );
    if (outcome !== "merged") throw outcome;
  }

  #read() {
    type End = { sha: string; label: string; repo: { full_name: string } };
    return this.repo.api<{ merge_commit_sha: string | null; head: End; base: End }>("GET", this.#path);
  }

  async #inlineComments(): Promise<InlineComment[]> {
    const reviews = await this.repo.api<{ id: number; state: string }[]>(
      "GET",
      `${this.#path}/reviews?limit=50`,
    );
    const lists = reviews
      .filter(({ state }) => state !== "PENDING" && state !== "REQUEST_REVIEW")
      .map(({ id }) => this.repo.api<InlineComment[]>("GET", `${this.#path}/reviews/${id}/comments`));
    return (await Promise.all(lists)).flat().toSorted((one, other) => one.id - other.id);
  }
}
