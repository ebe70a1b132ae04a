import type { StandInComment } from "../stand-ins/tracker-stand-in.js";
import type { GiteaRepo } from "./gitea-repo.js";

interface IssueReply {
  state: string;
  labels: { name: string }[];
  assignees: { login: string }[] | null;
}

/** What people do to an issue on a real Gitea, or to the conversation of a pull request. */
export class GiteaIssue {
  readonly url: string;
  /** How the service names it. */
  readonly identifier: string;
  readonly #path: string;

  constructor(
    readonly repo: GiteaRepo,
    readonly number: number,
    readonly id?: number,
  ) {
    this.url = `${repo.org.url}/${repo.fullName}/issues/${number}`;
    this.identifier = `${repo.fullName}#${number}`;
    this.#path = `/issues/${number}`;
  }

  async assign(by?: string, name = "bot"): Promise<void> {
    const assignees = new Set([...(await this.assignees()), this.repo.org.user(name).login]);
    await this.repo.act(by, "PATCH", this.#path, { assignees: [...assignees] });
  }

  async unassign(by?: string, name = "bot"): Promise<void> {
    const assignees = (await this.assignees()).filter((login) => login !== this.repo.org.user(name).login);
    await this.repo.act(by, "PATCH", this.#path, { assignees });
  }

  async label(name = "countersign", by?: string): Promise<void> {
    await this.repo.act(by, "POST", `${this.#path}/labels`, { labels: [await this.repo.addLabel(name)] });
  }

  async unlabel(name = "countersign", by?: string): Promise<void> {
    await this.repo.act(by, "DELETE", `${this.#path}/labels/${await this.repo.addLabel(name)}`);
  }

  async close(by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", this.#path, { state: "closed" });
  }

  async reopen(by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", this.#path, { state: "open" });
  }

  async edit(text: { title?: string; body?: string }, by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", this.#path, text);
  }

  async delete(): Promise<void> {
    await this.repo.api("DELETE", this.#path);
    await this.repo.afterAction();
  }

  /** Returns its id. */
  async comment(body: string, by?: string): Promise<string> {
    return String((await this.repo.act<{ id: number }>(by, "POST", `${this.#path}/comments`, { body })).id);
  }

  async editComment(id: string, body: string, by?: string): Promise<void> {
    await this.repo.act(by, "PATCH", `/issues/comments/${id}`, { body });
  }

  async deleteComment(id: string, by?: string): Promise<void> {
    await this.repo.act(by, "DELETE", `/issues/comments/${id}`);
  }

  /** To the issue, or to one of its comments. Returns the file's URL. */
  async attach(name: string, content: string | Uint8Array, to: { comment?: string; by?: string } = {}) {
    const form = new FormData();
    form.set("attachment", new Blob([Buffer.from(content)]), name);
    const path = `${to.comment ? `/issues/comments/${to.comment}` : this.#path}/assets`;
    const file = await this.repo.act<{ browser_download_url: string }>(to.by, "POST", path, form);
    return file.browser_download_url;
  }

  async blockBy({ identifier }: { identifier: string }, by?: string): Promise<void> {
    const [owner, repo, index] = identifier.split(/[/#]/);
    await this.repo.act(by, "POST", `${this.#path}/dependencies`, { owner, repo, index: Number(index) });
  }

  async comments(): Promise<StandInComment[]> {
    const comments = await this.repo.api<{ id: number; body: string; user: { login: string } }[]>(
      "GET",
      `${this.#path}/comments`,
    );
    const bot = this.repo.org.user("bot").login;
    return comments.map(({ id, body, user: { login } }) => {
      return { id: String(id), author: login, byBot: login === bot, body };
    });
  }

  /** Those on all of its comments. */
  async reactions(): Promise<{ comment: string; emoji: string }[]> {
    const lists = (await this.comments()).map(async ({ id }) => {
      const found = await this.repo.api<{ content: string }[] | null>(
        "GET",
        `/issues/comments/${id}/reactions`,
      );
      return (found ?? []).map(({ content }) => ({ comment: id, emoji: content }));
    });
    return (await Promise.all(lists)).flat();
  }

  async assignees(): Promise<string[]> {
    return ((await this.#read()).assignees ?? []).map(({ login }) => login);
  }

  async labels(): Promise<string[]> {
    return (await this.#read()).labels.map(({ name }) => name);
  }

  async isOpen(): Promise<boolean> {
    return (await this.#read()).state === "open";
  }

  #read(): Promise<IssueReply> {
    return this.repo.api("GET", this.#path);
  }
}
