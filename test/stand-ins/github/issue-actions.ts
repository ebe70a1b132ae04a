import type { StandInIssue } from "../tracker-stand-in.js";
import { type Activity, identifierOf, viewOf } from "./activity.js";
import { issueJson, type Json, labelJson, repoJson, userJson } from "./shapes.js";
import { type Comment, type Issue, sameName, timestamp, type World } from "./world.js";

export const BOT = "acme-bot";
const MAINTAINER = "maintainer";

export interface NewIssue {
  title: string;
  body?: string;
  by?: string;
  /** The default is the first repo. */
  repo?: string;
  assignees?: string[];
  labels?: string[];
}

/** What people do to an issue on the website. `by` is any known login. */
export class GitHubIssue implements StandInIssue {
  readonly identifier: string;
  readonly id: number;

  constructor(
    private readonly world: World,
    private readonly activity: Activity,
    private readonly issue: Issue,
  ) {
    this.identifier = identifierOf(issue);
    this.id = issue.id;
  }

  /** Opening with assignees or labels fires one more webhook for each of them. */
  static async open(world: World, activity: Activity, fields: NewIssue): Promise<GitHubIssue> {
    const { title, body, by = MAINTAINER, labels = [] } = fields;
    const assignees = (fields.assignees ?? []).map((login) => world.user(login));
    const repo = world.repo(fields.repo);
    const issue = world.addIssue(repo, {
      title,
      body: body || null,
      author: world.user(by),
      assignees,
      labels,
    });
    const opened = new GitHubIssue(world, activity, issue);
    await opened.#announce("opened", by);
    for (const user of assignees)
      await opened.#announce("assigned", by, { assignee: userJson(world.url, user) });
    for (const name of labels)
      await opened.#announce("labeled", by, { label: labelJson(world.url, repo, name) });
    return opened;
  }

  async assign(by?: string, login = BOT): Promise<void> {
    const user = this.world.user(login);
    if (this.issue.assignees.includes(user)) return;
    this.issue.assignees = [...this.issue.assignees, user];
    await this.#announce("assigned", by, { assignee: userJson(this.world.url, user) });
  }

  async unassign(by?: string, login = BOT): Promise<void> {
    const user = this.world.user(login);
    if (!this.issue.assignees.includes(user)) return;
    this.issue.assignees = this.issue.assignees.filter((other) => other !== user);
    await this.#announce("unassigned", by, { assignee: userJson(this.world.url, user) });
  }

  async label(name = "countersign", by?: string): Promise<void> {
    if (this.issue.labels.some((other) => sameName(other, name))) return;
    this.issue.labels = [...this.issue.labels, name];
    await this.#announce("labeled", by, { label: labelJson(this.world.url, this.issue.repo, name) });
  }

  async unlabel(name = "countersign", by?: string): Promise<void> {
    const label = this.issue.labels.find((other) => sameName(other, name));
    if (label === undefined) return;
    this.issue.labels = this.issue.labels.filter((other) => other !== label);
    await this.#announce("unlabeled", by, { label: labelJson(this.world.url, this.issue.repo, label) });
  }

  async close(by?: string): Promise<void> {
    if (this.issue.closedAt !== null) return;
    this.issue.closedAt = timestamp();
    this.issue.repo.openIssues -= 1;
    await this.#announce("closed", by);
  }

  async reopen(by?: string): Promise<void> {
    if (this.issue.closedAt === null) return;
    this.issue.closedAt = null;
    this.issue.repo.openIssues += 1;
    await this.#announce("reopened", by);
  }

  async edit({ title, body }: { title?: string; body?: string }, by?: string): Promise<void> {
    const changes: Json = {};
    if (title !== undefined) changes.title = { from: this.issue.title };
    if (body !== undefined) changes.body = { from: this.issue.body ?? "" };
    if (title !== undefined) this.issue.renamedAt = timestamp();
    if (body !== undefined) this.issue.editedAt = timestamp();
    this.issue.title = title ?? this.issue.title;
    this.issue.body = (body ?? this.issue.body) || null;
    await this.#announce("edited", by, { changes });
  }

  async delete(by?: string): Promise<void> {
    this.issue.deleted = true;
    await this.#announce("deleted", by);
  }

  async transfer(toRepo: string, by?: string): Promise<void> {
    const site = this.world.url;
    const moved = this.world.addIssue(this.world.repo(toRepo), this.issue);
    moved.comments = this.issue.comments.splice(0);
    for (const comment of moved.comments) moved.repo.comments.set(comment.id, { issue: moved, comment });
    this.issue.movedTo = moved;
    const changes = { new_issue: issueJson(site, moved), new_repository: repoJson(site, moved.repo) };
    await this.#announce("transferred", by, { changes });
  }

  async comment(body: string, by = MAINTAINER): Promise<void> {
    const [, delivered] = this.activity.addComment(this.issue, {
      author: this.world.user(by),
      body,
      viaApi: false,
    });
    await delivered;
  }

  async editComment(id: string, body: string, by = MAINTAINER): Promise<void> {
    await this.activity.editComment(this.issue, this.#comment(id), body, this.world.user(by));
  }

  async deleteComment(id: string, by = MAINTAINER): Promise<void> {
    await this.activity.deleteComment(this.issue, this.#comment(id), this.world.user(by));
  }

  comments(): ReturnType<StandInIssue["comments"]> {
    return this.issue.comments.map(viewOf);
  }

  /** GitHub's `issue_dependencies` webhook is left out. */
  blockBy({ identifier }: { identifier: string }): Promise<void> {
    const [repo, number] = identifier.split("#");
    const blocker = this.world.repo(repo).issues.get(Number(number));
    if (!blocker) throw new Error(`The GitHub stand-in has no issue ${identifier}.`);
    this.issue.blockers.push(blocker);
    return Promise.resolve();
  }

  /** Those on all of its comments. */
  reactions(): { comment: string; emoji: string }[] {
    return this.issue.comments.flatMap(({ id, reactions }) =>
      reactions.map(({ content }) => ({ comment: String(id), emoji: content })),
    );
  }

  labels(): string[] {
    return this.issue.labels;
  }

  isOpen(): boolean {
    return this.issue.closedAt === null;
  }

  #comment(id: string): Comment {
    const comment = this.issue.comments.find((other) => String(other.id) === id);
    if (!comment) throw new Error(`${this.identifier} has no comment ${id}.`);
    return comment;
  }

  #announce(action: string, by = MAINTAINER, details: Json = {}): Promise<void> {
    return this.activity.announce("issues", action, this.issue, this.world.user(by), details);
  }
}
