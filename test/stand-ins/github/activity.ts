import type { StandInComment } from "../tracker-stand-in.js";
import { setHead } from "./git.js";
import { checkRunJson } from "./review-shapes.js";
import {
  commentJson,
  issueJson,
  type Json,
  pullRequestJson,
  repoJson,
  statusJson,
  userJson,
} from "./shapes.js";
import type { WebhookSender } from "./webhooks.js";
import {
  type CheckRun,
  type Comment,
  type CommitStatus,
  type Issue,
  type PullRequest,
  type QueueEntry,
  type Repo,
  timestamp,
  type User,
  type World,
} from "./world.js";

type CommentListener = (issue: string, comment: StandInComment, change: "created" | "edited") => void;

const LISTED_EVENTS = new Set(["assigned", "unassigned", "labeled", "unlabeled", "closed", "reopened"]);

export function identifierOf(issue: Issue): string {
  return `${issue.repo.fullName}#${issue.number}`;
}

export function viewOf(comment: Comment): StandInComment {
  return { id: String(comment.id), author: comment.author.login, byBot: comment.viaApi, body: comment.body };
}

/** Tells the webhook and the listeners what happens to issues, whether a person or the API did it. */
export class Activity {
  readonly listeners: CommentListener[] = [];
  /** Called after a change to a branch, a pull request or a check. */
  onCodeChange: (repo: Repo) => void = () => {};

  constructor(
    private readonly world: World,
    private readonly webhooks: WebhookSender,
    private readonly throughApp: boolean,
  ) {}

  announce(event: string, action: string, issue: Issue, by: User, details: Json = {}): Promise<void> {
    const createdAt = timestamp();
    issue.updatedAt = createdAt;
    if (LISTED_EVENTS.has(action))
      issue.repo.events.push({ id: this.world.nextId(), event: action, issue, by, details, createdAt });
    return this.#send(event, issue.repo, by, { action, issue: issueJson(this.world.url, issue), ...details });
  }

  announcePull(
    action: string,
    pull: PullRequest,
    by: User,
    details: Json = {},
    event = "pull_request",
  ): Promise<void> {
    pull.updatedAt = timestamp();
    const json = pullRequestJson(this.world.url, pull);
    return this.#send(event, pull.repo, by, { action, number: pull.number, pull_request: json, ...details });
  }

  setDraft(pull: PullRequest, draft: boolean, by: User): Promise<void> {
    pull.draft = draft;
    return this.announcePull(draft ? "converted_to_draft" : "ready_for_review", pull, by);
  }

  async announcePush(
    repo: Repo,
    { branch, before, after }: Record<"branch" | "before" | "after", string>,
    by: User,
  ): Promise<void> {
    const deleted = /^0+$/.test(after);
    const pulls = deleted
      ? []
      : repo.pullRequests.filter(({ state, head, fork }) => state === "open" && !fork && head.ref === branch);
    for (const pull of pulls) setHead(pull, after);
    await Promise.all([
      this.#send("push", repo, by, { ref: `refs/heads/${branch}`, before, after, deleted }),
      ...pulls.map((pull) => this.announcePull("synchronize", pull, by, { before, after })),
    ]);
  }

  addStatus(repo: Repo, status: CommitStatus, branches: string[]): Promise<void> {
    repo.statuses.push(status);
    const sha = status.commit;
    const details = { sha, branches: branches.map((name) => ({ name, commit: { sha } })) };
    return this.#send("status", repo, status.creator, {
      ...statusJson(this.world.url, repo, status),
      ...details,
    });
  }

  addCheckRun(repo: Repo, run: CheckRun, by: User): Promise<void> {
    repo.checkRuns.push(run);
    return this.#send("check_run", repo, by, {
      action: run.conclusion ? "completed" : "created",
      check_run: checkRunJson(this.world.url, repo, run),
    });
  }

  announceGroup({ pull, by, group }: Required<QueueEntry>): Promise<void> {
    const refs = { head_ref: `refs/heads/${group.branch}`, base_ref: `refs/heads/${pull.base.ref}` };
    const details = { ...refs, head_sha: group.commit, base_sha: group.base };
    return this.#send("merge_group", pull.repo, by, { action: "checks_requested", merge_group: details });
  }

  async #send(event: string, repo: Repo, by: User, payload: Json): Promise<void> {
    if (["push", "pull_request", "status", "check_run"].includes(event)) this.onCodeChange(repo);
    const site = this.world.url;
    await this.webhooks.send(event, {
      ...payload,
      repository: repoJson(site, repo),
      sender: userJson(site, by),
      installation: this.throughApp ? { id: repo.owner.id, node_id: "N_installation" } : undefined,
    });
  }

  addComment(issue: Issue, fields: Pick<Comment, "author" | "body" | "viaApi">): [Comment, Promise<void>] {
    const comment = {
      id: this.world.nextId(),
      ...fields,
      reactions: [],
      createdAt: timestamp(),
      updatedAt: timestamp(),
    };
    issue.comments.push(comment);
    issue.repo.comments.set(comment.id, { issue, comment });
    return [comment, this.#announceComment("created", issue, comment, comment.author)];
  }

  editComment(issue: Issue, comment: Comment, body: string, by: User): Promise<void> {
    const changes = { body: { from: comment.body } };
    comment.body = body;
    comment.updatedAt = timestamp();
    return this.#announceComment("edited", issue, comment, by, { changes });
  }

  deleteComment(issue: Issue, comment: Comment, by: User): Promise<void> {
    issue.comments = issue.comments.filter((other) => other !== comment);
    issue.repo.comments.delete(comment.id);
    return this.#announceComment("deleted", issue, comment, by);
  }

  #announceComment(
    action: "created" | "edited" | "deleted",
    issue: Issue,
    comment: Comment,
    by: User,
    details: Json = {},
  ): Promise<void> {
    if (action !== "deleted") {
      for (const listener of this.listeners) listener(identifierOf(issue), viewOf(comment), action);
    }
    const json = commentJson(this.world.url, issue, comment);
    return this.announce("issue_comment", action, issue, by, { comment: json, ...details });
  }
}
