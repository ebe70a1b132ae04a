import type { StandInComment } from "../tracker-stand-in.js";
import { commentJson, issueJson, repoJson, userJson, type Json } from "./shapes.js";
import type { WebhookSender } from "./webhooks.js";
import { timestamp, type Comment, type Issue, type User, type World } from "./world.js";

type CommentListener = (issue: string, comment: StandInComment, change: "created" | "edited") => void;

export function identifierOf(issue: Issue): string {
  return `${issue.repo.fullName}#${issue.number}`;
}

export function viewOf(comment: Comment): StandInComment {
  return { id: String(comment.id), author: comment.author.login, byBot: comment.viaApi, body: comment.body };
}

/** Tells the webhook and the listeners what happens to issues, whether a person or the API did it. */
export class Activity {
  readonly listeners: CommentListener[] = [];

  constructor(
    private readonly world: World,
    private readonly webhooks: WebhookSender,
    private readonly throughApp: boolean,
  ) {}

  async announce(event: string, action: string, issue: Issue, by: User, details: Json = {}): Promise<void> {
    const site = this.world.url;
    issue.updatedAt = timestamp();
    await this.webhooks.send(event, {
      action,
      issue: issueJson(site, issue),
      ...details,
      repository: repoJson(site, issue.repo),
      sender: userJson(site, by),
      installation: this.throughApp ? { id: issue.repo.owner.id, node_id: "N_installation" } : undefined,
    });
  }

  addComment(issue: Issue, fields: Pick<Comment, "author" | "body" | "viaApi">): [Comment, Promise<void>] {
    const comment = { id: this.world.nextId(), ...fields, createdAt: timestamp(), updatedAt: timestamp() };
    issue.comments.push(comment);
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
