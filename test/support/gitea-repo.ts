import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "../e2e/support/until.js";
import {
  type Files,
  type GitRemote,
  plainGit,
  revertArguments,
  writeFiles,
} from "../stand-ins/git-remote.js";
import { GiteaIssue } from "./gitea-issue.js";
import type { GiteaOrg } from "./gitea-org.js";
import { GiteaPull } from "./gitea-pull.js";

/** The names that the API takes. Each stands for a group of events. */
const EVERY_EVENT = ["push", "status", "issues", "issue_comment", "pull_request"];

export interface NewGiteaIssue {
  title: string;
  body?: string;
  by?: string;
  /** Names, as for `by`. */
  assignees?: string[];
  labels?: string[];
}

/** What people do to a repo on a real Gitea. */
export class GiteaRepo implements GitRemote {
  /** The server's own bare repository. Only read from it. */
  readonly path: string;
  /** Each action ends with this. Whoever receives the webhooks can set it, to wait for them. */
  afterAction = (): Promise<void> => Promise.resolve();
  readonly #labels = new Map<string, number>();
  readonly #protected = new Set<string>();
  #fork?: GiteaRepo;

  constructor(
    readonly org: GiteaOrg,
    readonly fullName: string,
  ) {
    this.path = join(org.server.dir, "data/gitea-repositories", `${fullName.toLowerCase()}.git`);
  }

  /** As the server's admin. `path` follows `/repos/OWNER/NAME`. */
  api<Reply = unknown>(method: string, path: string, body?: object): Promise<Reply> {
    return this.org.admin.api(method, `/repos/${this.fullName}${path}`, body);
  }

  /** The same, as one of the org's users. */
  async act<Reply = unknown>(by: string | undefined, method: string, path: string, body?: object) {
    const reply = await this.org.user(by).api<Reply>(method, `/repos/${this.fullName}${path}`, body);
    await this.afterAction();
    return reply;
  }

  async setRole(name: string, permission: "read" | "write" | "admin" | "none"): Promise<void> {
    const path = `/collaborators/${this.org.user(name).login}`;
    await (permission === "none" ? this.api("DELETE", path) : this.api("PUT", path, { permission }));
  }

  /** Returns its id, and makes the label only once. */
  async addLabel(name: string): Promise<number> {
    const id =
      this.#labels.get(name) ??
      (await this.api<{ id: number }>("POST", "/labels", { name, color: "#1f6feb" })).id;
    this.#labels.set(name, id);
    return id;
  }

  /** Returns its id. */
  async addWebhook(url: string, secret: string, events = EVERY_EVENT): Promise<number> {
    const hook = { type: "gitea", active: true, events, config: { url, secret, content_type: "json" } };
    return (await this.api<{ id: number }>("POST", "/hooks", hook)).id;
  }

  /** `rules` are fields of the API's `CreateBranchProtectionOption`. */
  async protect(rules: object, branch = "main"): Promise<void> {
    if (this.#protected.has(branch))
      await this.api("DELETE", `/branch_protections/${encodeURIComponent(branch)}`);
    this.#protected.add(branch);
    await this.api("POST", "/branch_protections", { rule_name: branch, ...rules });
  }

  async fork(by = "outsider"): Promise<GiteaRepo> {
    const { full_name } = await this.act<{ full_name: string }>(by, "POST", "/forks", {});
    return this.other(full_name);
  }

  other(fullName: string): GiteaRepo {
    return new GiteaRepo(this.org, fullName);
  }

  async openIssue({ by, assignees = [], labels = [], ...text }: NewGiteaIssue): Promise<GiteaIssue> {
    const { id, number } = await this.act<{ id: number; number: number }>(by, "POST", "/issues", {
      ...text,
      assignees: assignees.map((name) => this.org.user(name).login),
      labels: await Promise.all(labels.map((name) => this.addLabel(name))),
    });
    return new GiteaIssue(this, number, id);
  }

  /** The `head` of a fork is `LOGIN:BRANCH`. */
  async openPull({
    by,
    ...fields
  }: {
    title: string;
    head: string;
    base?: string;
    body?: string;
    by?: string;
  }) {
    const { number } = await this.act<{ number: number }>(by, "POST", "/pulls", { base: "main", ...fields });
    return this.pullRequest(number);
  }

  /** Pushes a branch and opens its pull request: the outsider's from their fork, or else the maintainer's. */
  async offerChange({
    branch,
    files,
    fromFork,
    ...text
  }: {
    branch: string;
    files: Files;
    title: string;
    body?: string;
    fromFork?: boolean;
  }) {
    const by = fromFork ? "outsider" : "maintainer";
    const home = fromFork ? (this.#fork ??= await this.fork()) : this;
    await home.push(files, branch, { from: "main", by });
    await until("the branch", () => home.api("GET", `/branches/${branch}`).catch(() => false));
    return this.openPull({ ...text, by, head: fromFork ? `${this.org.user(by).login}:${branch}` : branch });
  }

  pullRequest(number: number): GiteaPull {
    return new GiteaPull(this, number);
  }

  /** Oldest first. */
  async pullRequests() {
    const pulls = await this.api<
      ({ number: number; draft: boolean; merged: boolean } & Record<"head" | "base", { label: string }> &
        Record<"title" | "body" | "state" | "html_url", string>)[]
    >("GET", "/pulls?state=all&sort=oldest&limit=50");
    return pulls
      .map(({ number, title, body, state, draft, merged, head, base, html_url: url }) => {
        return { number, title, body, state, draft, merged, head: head.label, base: base.label, url };
      })
      .toSorted((one, other) => one.number - other.number);
  }

  /** Oldest first. */
  async statuses(commit: string) {
    const statuses = await this.api<
      ({ id: number } & Record<"context" | "status" | "description", string>)[]
    >("GET", `/statuses/${commit}?limit=50`);
    return statuses
      .toSorted((one, other) => one.id - other.id)
      .map(({ context, status, description }) => ({ context, state: status, description }));
  }

  /** A commit status for a commit, or for the tip of a branch. */
  async reportCi(ref: string, ci: { name: string; result?: string; summary?: string; by?: string }) {
    const status = { context: ci.name, state: ci.result ?? "failure", description: ci.summary };
    await this.act(ci.by, "POST", `/statuses/${await this.git("rev-parse", ref)}`, status);
  }

  git(...args: string[]): Promise<string> {
    return plainGit(tmpdir(), `--git-dir=${this.path}`, ...args);
  }

  async branches(): Promise<string[]> {
    return (await this.git("branch", "--format=%(refname:short)")).split("\n");
  }

  /** One commit on `from`, pushed to `branch` over HTTP. Returns its id. */
  async push(files: Files, branch = "main", { from = branch, by = "maintainer" } = {}): Promise<string> {
    const commit = await this.#push(files, {
      branch,
      from,
      by,
      command: this.#commitCommand(by, "A teammate's change"),
    });
    await this.afterAction();
    return commit;
  }

  /** The maintainer pushes a `git revert` of a pull request's merge. Returns that commit. */
  async revert(merge: Record<"commit" | "head", string>, branch: string): Promise<string> {
    const revert = await revertArguments((...args) => this.git(...args), merge);
    const commit = await this.#push({}, { branch, from: branch, by: "maintainer", command: revert });
    await this.afterAction();
    return commit;
  }

  async pushFirstCommit(files: Files): Promise<void> {
    await this.#push(files, {
      branch: "main",
      by: "maintainer",
      command: this.#commitCommand("maintainer", "Start the project"),
    });
    await until(
      "Gitea to notice the push",
      async () => !(await this.api<{ empty: boolean }>("GET", "")).empty,
    );
  }

  #commitCommand(by: string, message: string): string[] {
    const { login } = this.org.user(by);
    return ["commit", "--quiet", "--message", message, `--author=${login} <${login}@example.com>`];
  }

  async #push(files: Files, push: { branch: string; from?: string; by: string; command: string[] }) {
    const { login, token } = this.org.user(push.by);
    const url = `${this.org.url}/${this.fullName}.git`;
    const clone = await mkdtemp(join(tmpdir(), "cs-gitea-clone-"));
    const settings = [`http.extraHeader=Authorization: token ${token}`, `user.email=${login}@example.com`];
    const git = (...args: string[]) => plainGit(clone, ...settings.flatMap((one) => ["-c", one]), ...args);
    try {
      await (push.from ? git("clone", "--quiet", "--branch", push.from, url, ".") : git("init", "--quiet"));
      await writeFiles(clone, files);
      await git("add", "--all", "--force");
      await git(...push.command);
      await git("push", "--quiet", url, `HEAD:refs/heads/${push.branch}`);
      return await git("rev-parse", "HEAD");
    } finally {
      await rm(clone, { recursive: true });
    }
  }
}
