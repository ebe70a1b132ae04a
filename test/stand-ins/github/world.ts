import type { ProgramResult } from "../../../src/sandbox/spawn/run-program.js";
import type { BranchSettings } from "./commit-routes.js";

export type Role = "admin" | "maintain" | "write" | "triage" | "read";

export interface User {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
  /** The same in every repo. */
  role: Role;
}

export interface Comment {
  id: number;
  author: User;
  body: string;
  /** Written with the service's credentials, which may be a person's own. */
  viaApi: boolean;
  reactions: { by: User; content: string }[];
  createdAt: string;
  updatedAt: string;
}

export interface Issue {
  id: number;
  repo: Repo;
  number: number;
  title: string;
  body: string | null;
  author: User;
  assignees: User[];
  labels: string[];
  comments: Comment[];
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  /** When the description, and the title, last changed. */
  editedAt: string | null;
  renamedAt: string | null;
  deleted: boolean;
  movedTo: Issue | null;
  blockers: Issue[];
  subIssues: Issue[];
  /** Whether this issue is the conversation of the pull request with the same number. */
  isPull: boolean;
}

type IssueFields = Pick<Issue, "title" | "body" | "author" | "assignees" | "labels">;

export interface IssueEvent {
  id: number;
  event: string;
  issue: Issue;
  by: User;
  /** Its `assignee` or `label`. */
  details: Record<string, unknown>;
  createdAt: string;
}

export interface PullRequest {
  id: number;
  repo: Repo;
  number: number;
  title: string;
  body: string | null;
  author: User;
  head: { ref: string; sha: string };
  base: { ref: string; sha: string };
  draft: boolean;
  state: "open" | "closed";
  merged: boolean;
  mergeCommit?: string;
  /** Set if its branch is in a fork. The stand-in keeps only the fork's `refs/pull/N/head`. */
  fork?: { id: number; owner: User };
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  conversation: Issue;
  reviews: Review[];
  /** The logins and `org/team` names whose review is awaited. */
  awaited: string[];
  reviewEvents: { event: "review_requested" | "review_request_removed"; name: string; createdAt: string }[];
}

export interface QueueEntry {
  pull: PullRequest;
  head: string;
  by: User;
  group?: { commit: string; base: string; branch: string };
}

export interface Review {
  id: number;
  author: User;
  state: "CHANGES_REQUESTED" | "APPROVED" | "COMMENTED" | "DISMISSED";
  body: string;
  comments: { id: number; path: string; line: number | null; body: string; in_reply_to_id?: number }[];
  commit: string;
  submittedAt: string;
}

export interface CheckRun {
  id: number;
  commit: string;
  branch: string;
  name: string;
  /** Null while it runs. */
  conclusion: string | null;
  suite: number;
  annotations: string[];
  app: string;
  summary: string | null;
  log: string | null;
  createdAt: string;
}

export interface CommitStatus {
  id: number;
  commit: string;
  state: string;
  context: string;
  description: string | null;
  targetUrl: string | null;
  creator: User;
  createdAt: string;
}

export interface Repo {
  id: number;
  owner: User;
  name: string;
  fullName: string;
  /** Requests for these are redirected. */
  formerNames?: string[];
  /** The bare repository behind it. */
  path: string;
  defaultBranch: string;
  isPrivate?: boolean;
  /** By number. */
  issues: Map<number, Issue>;
  /** By id. */
  comments: Map<number, { issue: Issue; comment: Comment }>;
  events: IssueEvent[];
  openIssues: number;
  pullRequests: PullRequest[];
  statuses: CommitStatus[];
  checkRuns: CheckRun[];
  mergeQueue: QueueEntry[];
}

export const APP = { id: 4242, slug: "acme-app" };

/** GitHub's timestamps have whole seconds. */
export function timestamp(epochMs = Date.now()): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, "Z");
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** Issues and pull requests share one sequence. */
export function nextNumber(repo: Repo): number {
  return repo.issues.size + repo.pullRequests.length + 1;
}

/** Everything that the stand-in knows. */
export class World {
  readonly repos: Repo[] = [];
  /** What signed URLs lead to, and the signed URL of each upload. */
  readonly storage = new Map<number, Buffer>();
  readonly uploads = new Map<number, string>();
  /** The slugs of the teams that the credential can see. */
  readonly teams = ["core"];
  readonly branchSettings: BranchSettings = {
    rulesets: [],
    protection: {},
    mergeMethods: ["merge", "squash", "rebase"],
  };
  /** Oldest first. `base` is the tip that the merge replaced. */
  readonly merges: ({ number: number } & Record<
    "repo" | "method" | "by" | "head" | "base" | "commit",
    string
  >)[] = [];
  /** Each runs once, when a request to merge has arrived and before it is judged. */
  readonly beforeMerge: (() => Promise<unknown>)[] = [];
  /** Resolves when the merge queues have nothing left to do. */
  queueWork = Promise.resolve();
  hasDrafts = true;
  hasDependencies = true;
  gitGreeting?: Promise<ProgramResult>;
  readonly #users: User[] = [];
  // Real ids outgrew 32 bits.
  #lastId = 3_000_000_000;

  constructor(readonly url: string) {}

  nextId(): number {
    return ++this.#lastId;
  }

  /** Returns a URL that needs no credential. */
  /** The signed URL of each image, by the id in its link. */
  readonly images = new Map<string, string>();

  store(bytes: Buffer): string {
    const id = this.nextId();
    this.storage.set(id, bytes);
    return `${this.url}/signed/${id}`;
  }

  addUser(login: string, role: Role, type: User["type"] = "User"): User {
    const user = { id: this.nextId(), login, type, role };
    this.#users.push(user);
    return user;
  }

  findUser(login: string): User | undefined {
    return this.#users.find((user) => sameName(user.login, login));
  }

  /** For tests, which may leave out a bot's `[bot]`. */
  user(name: string): User {
    const user = this.findUser(name) ?? this.findUser(`${name}[bot]`);
    if (!user) throw new Error(`The GitHub stand-in has no user "${name}". Add one with setRole().`);
    return user;
  }

  addRepo(fullName: string, path: string, defaultBranch: string): void {
    const [login = "", name = ""] = fullName.split("/");
    const owner = this.findUser(login) ?? this.addUser(login, "read", "Organization");
    const contents = {
      issues: new Map(),
      comments: new Map(),
      events: [],
      openIssues: 0,
      pullRequests: [],
      statuses: [],
      checkRuns: [],
      mergeQueue: [],
    };
    this.repos.push({ id: this.nextId(), owner, name, fullName, path, defaultBranch, ...contents });
  }

  findRepo(fullName: string): Repo | undefined {
    return this.repos.find((repo) =>
      [repo.fullName, ...(repo.formerNames ?? [])].some((name) => sameName(name, fullName)),
    );
  }

  /** For tests. The default is the first. */
  repo(fullName?: string): Repo {
    const repo = fullName === undefined ? this.repos[0] : this.findRepo(fullName);
    if (!repo)
      throw new Error(`The GitHub stand-in has no repo ${fullName ?? "at all"}. Pass it in \`repos\`.`);
    return repo;
  }

  addIssue(repo: Repo, fields: IssueFields): Issue {
    const issue = this.newIssue(repo, fields);
    repo.issues.set(issue.number, issue);
    repo.openIssues += 1;
    return issue;
  }

  newIssue(repo: Repo, fields: IssueFields): Issue {
    return {
      id: this.nextId(),
      repo,
      number: nextNumber(repo),
      title: fields.title,
      body: fields.body,
      author: fields.author,
      assignees: fields.assignees,
      labels: fields.labels,
      comments: [],
      createdAt: timestamp(),
      updatedAt: timestamp(),
      closedAt: null,
      editedAt: null,
      renamedAt: null,
      deleted: false,
      movedTo: null,
      blockers: [],
      subIssues: [],
      isPull: false,
    };
  }
}
