import { randomBytes } from "node:crypto";
import type { Files } from "../stand-ins/git-remote.js";
import { GiteaRepo } from "./gitea-repo.js";
import { GiteaUser } from "./gitea-user.js";

const BOT_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"];

export interface GiteaOrgOptions {
  /** Ends the name of the org and of each user, so that tests can share a server. The default is random. */
  suffix?: string;
  /** Everyone's. */
  password?: string;
  botScopes?: string[];
}

/**
 * The org `acme` on a real Gitea, with three users. `maintainer` may write through a team, `bot` (who logs in as
 * `acme-bot`) is a collaborator with the write role in each repo, and `outsider` has no role.
 */
export class GiteaOrg {
  readonly name: string;
  readonly url: string;
  readonly admin: GiteaUser;
  readonly password: string;
  readonly #suffix: string;
  readonly #teams = new Map<string, number>();
  readonly #users = new Map<string, GiteaUser>();

  private constructor(
    readonly server: { url: string; dir: string; adminToken: string },
    { suffix = `-${randomBytes(4).toString("hex")}`, password = "a-long-password" }: GiteaOrgOptions,
  ) {
    this.name = `acme${suffix}`;
    this.url = server.url;
    this.admin = new GiteaUser(server.url, { id: 1, login: "admin", token: server.adminToken });
    this.password = password;
    this.#suffix = suffix;
  }

  static async create(server: GiteaOrg["server"], options: GiteaOrgOptions = {}): Promise<GiteaOrg> {
    const org = new GiteaOrg(server, options);
    await org.admin.api("POST", "/orgs", { username: org.name });
    await org.addUser("bot", { login: "acme-bot", scopes: options.botScopes ?? BOT_SCOPES });
    await org.addUser("outsider");
    await org.addUser("maintainer");
    await org.addTeam("maintainers", { code: "write" });
    await org.join("maintainers", "maintainer");
    return org;
  }

  /** Every action's `by` is a name that was given here. The default is the maintainer. */
  user(name = "maintainer"): GiteaUser {
    const user = this.#users.get(name);
    if (!user) throw new Error(`${this.name} has no user called ${name}.`);
    return user;
  }

  async addUser(name: string, { login: stem = name, scopes = ["all"] } = {}): Promise<GiteaUser> {
    const login = `${stem}${this.#suffix}`;
    const { password } = this;
    const { id } = await this.admin.api<{ id: number }>("POST", "/admin/users", {
      username: login,
      email: `${login}@example.com`,
      password,
      must_change_password: false,
    });
    const user = await GiteaUser.withNewToken(this.url, { id, login, password }, scopes);
    this.#users.set(name, user);
    return user;
  }

  /** Its members may manage the issues and pull requests of every repo. */
  async addTeam(name: string, { code }: { code: "read" | "write" }): Promise<void> {
    const { id } = await this.admin.api<{ id: number }>("POST", `/orgs/${this.name}/teams`, {
      name,
      permission: code,
      includes_all_repositories: true,
      units_map: { "repo.code": code, "repo.issues": "write", "repo.pulls": "write" },
    });
    this.#teams.set(name, id);
  }

  async join(team: string, name: string): Promise<void> {
    await this.admin.api("PUT", `/teams/${this.#teams.get(team)}/members/${this.user(name).login}`);
  }

  /** Public unless told, with one commit on `main` and the label `countersign`. */
  async createRepo(name: string, files: Files, { isPrivate = false } = {}): Promise<GiteaRepo> {
    const fields = { name, private: isPrivate, default_branch: "main" };
    await this.admin.api("POST", `/orgs/${this.name}/repos`, fields);
    const repo = new GiteaRepo(this, `${this.name}/${name}`);
    await repo.setRole("bot", "write");
    await repo.addLabel("countersign");
    await repo.pushFirstCommit(files);
    return repo;
  }
}
