import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import { join, resolve } from "node:path";
import { z } from "zod";
import type { Files } from "../git-remote.js";
import type { TrackerStandIn } from "../tracker-stand-in.js";
import { Activity } from "./activity.js";
import { APP_PERMISSIONS, type AppSettings, Credentials } from "./credentials.js";
import { type Fault, type FaultChooser, isGit } from "./faults.js";
import { uploadImage } from "./images.js";
import { BOT, GitHubIssue, type NewIssue } from "./issue-actions.js";
import { advanceQueue } from "./merge-queue.js";
import { type CiResult, GitHubPull, type NewPull, pushAs, reportCi } from "./pull-actions.js";
import { Front, type LoggedRequest } from "./server.js";
import { pullRequestUrl } from "./shapes.js";
import { type HeldDeliveries, type Webhook, type WebhookRouter, WebhookSender } from "./webhooks.js";
import { APP, type CommitStatus, type PullRequest, type Role, World } from "./world.js";

export interface GitHubOptions {
  /** Each repo's name, and the path of the bare repository behind it. */
  repos: Record<string, string>;
  auth?: "token" | "app";
  contentType?: "json" | "form";
  /** Whose token the service is given. The default is the bot's. */
  tokenOwner?: string;
  /** The token is a fine-grained one, which cannot read check runs. */
  fineGrained?: boolean;
  /** How long an installation token lives. The default is GitHub's hour. */
  tokenLifeMs?: number;
  /** False for a plan without draft pull requests. */
  drafts?: boolean;
  /** False for a server on which one issue cannot block another. */
  dependencies?: boolean;
}

type PullRequestView = Pick<PullRequest, "number" | "title" | "state" | "draft" | "merged"> &
  Record<"repo" | "url" | "head" | "base" | "body", string>;

export interface GitHubStandIn extends TrackerStandIn {
  readonly url: string;
  /** A test may change them, as the App's owner can. */
  readonly app: AppSettings;
  /** The same in every repo. A test may change them. */
  readonly branchSettings: World["branchSettings"];
  readonly config: {
    webhookSecret: string;
    apiUrl: string;
    token?: string;
    app?: { id: number; privateKey: string };
    assignee?: string;
  };
  openIssue(issue: NewIssue): Promise<GitHubIssue>;
  /** In the first repo, oldest first, whoever opened them. */
  issues(): { page: GitHubIssue; title: string; labels: string[]; subIssues: number[] }[];
  failNext(fault: Fault): () => void;
  addRepo(name: string, path: string): void;
  makePrivate(repo: string): void;
  /** Renames the first repo, or transfers it if the owner differs. */
  renameRepo(fullName: string): void;
  /** Returns the link to an image in a private repo. */
  uploadImage(bytes: string): string;
  /** Changes a user's role in every repo, adding the user if need be. */
  setRole(login: string, role: Role): void;
  /** Ends every token issued so far, a personal one included. */
  expireTokens(): void;
  pullRequests(): PullRequestView[];
  /** As the maintainer, with a real merge commit. It closes the issues that the description names. */
  mergePullRequest(number: number, repo?: string): Promise<void>;
  closePullRequest(number: number, repo?: string): Promise<void>;
  pullRequest(number: number, repo?: string): GitHubPull;
  /** A person's pull request into the default branch. */
  openPullRequest(pull: NewPull, repo?: string): Promise<GitHubPull>;
  /** Every merge so far, whoever made it. */
  merges(): World["merges"];
  /** Runs once, between the arrival of the next request to merge and the merge. */
  beforeNextMerge(action: () => Promise<unknown>): void;
  /** The entries of GitHub's own merge queue, once it has nothing left to do. A ruleset's `merge_queue` rule turns it on. */
  mergeQueue(repo?: string): Promise<{ number: number; group?: { commit: string; base: string } }[]>;
  /** The maintainer's commit, with its webhooks. On a base, it can make a conflict. Returns its id. */
  push(files: Files, branch?: string, repo?: string): Promise<string>;
  /** A result for a commit, or for the tip of a branch. */
  reportCi(ref: string, result: CiResult, repo?: string): Promise<void>;
  /** Returns the URL, which needs a token and redirects to one that does not. */
  upload(name: string, bytes: Uint8Array | string): string;
  /** Oldest first. */
  statuses(commit: string): CommitStatus[];
  /** API requests so far. Git's own are not among them, as they cost no quota. */
  requests(): LoggedRequest[];
  /** The same requests, in the terms that every tracker's stand-in uses. */
  requestLog(): { method: string; name: string; created: boolean }[];
  /** Asked about each API request. A `rate-limit` says to wait one second. */
  injectFaults(choose: FaultChooser): void;
  /** Takes the place of `deliverTo`: the router may drop, delay, repeat or redirect each delivery. */
  routeWebhooks(router: WebhookRouter): void;
  webhooks(): Webhook[];
  /** Signs and sends any payload, and returns the status. */
  sendWebhook(event: string, payload: unknown): Promise<number>;
  /** Actions resolve without sending their webhooks, until those are released or dropped. */
  holdDeliveries(): HeldDeliveries;
}

/** A GitHub on loopback: its REST API, git over HTTP, and webhooks. */
export async function startGitHub(options: GitHubOptions): Promise<GitHubStandIn> {
  const { auth = "token", contentType = "json", tokenOwner = BOT, tokenLifeMs = 3_600_000 } = options;
  const server = createServer();
  const url = await listen(server);
  const world = await populate(url, options.repos);
  world.hasDrafts = options.drafts ?? true;
  world.hasDependencies = options.dependencies ?? true;
  const credentials = new Credentials();
  const webhooks = new WebhookSender(contentType);
  credentials.app.webhookSecret = webhooks.secret;
  const activity = new Activity(world, webhooks, auth === "app");
  activity.onCodeChange = (repo) => advanceQueue(world, activity, repo);
  const front = new Front({ world, credentials, activity, tokenLifeMs });
  server.on("request", (request, response) => {
    front.serve(request, response).catch((error: unknown) => {
      response.writeHead(500).end(`The GitHub stand-in failed: ${String(error)}`);
    });
  });

  const { checks: _checks, ...withoutChecks } = APP_PERMISSIONS;
  const permissions = options.fineGrained ? withoutChecks : APP_PERMISSIONS;
  const personal = { user: world.user(tokenOwner), repos: world.repos, permissions };
  const access =
    auth === "app"
      ? { app: { id: APP.id, privateKey: credentials.privateKey() }, assignee: BOT }
      : {
          token: credentials.issue(
            { ...personal, expiresAt: Infinity },
            options.fineGrained ? "github_pat_" : "ghp_",
          ),
        };

  const requests = (): LoggedRequest[] => front.log.filter(({ operation }) => !isGit(operation));
  const pullRequest = (number: number, repo?: string) =>
    new GitHubPull(world, activity, findPull(world, number, repo));

  async function queuesSettled(): Promise<void> {
    const work = world.queueWork;
    await work;
    if (work !== world.queueWork) await queuesSettled();
  }

  return {
    url,
    app: credentials.app,
    branchSettings: world.branchSettings,
    botName: BOT,
    config: { webhookSecret: webhooks.secret, apiUrl: url, ...access },
    deliverTo: (serviceUrl) =>
      webhooks.route(async (send) => {
        await send(serviceUrl);
      }),
    routeWebhooks: (router) => webhooks.route(router),
    injectFaults(choose) {
      front.faults.choose = choose;
    },
    openIssue: (issue) => GitHubIssue.open(world, activity, issue),
    issues: () =>
      [...world.repo().issues.values()].map((issue) => ({
        page: new GitHubIssue(world, activity, issue),
        title: issue.title,
        labels: issue.labels,
        subIssues: issue.subIssues.map(({ number }) => number),
      })),
    mentionOf: (user) => `@${world.user(user).login}`,
    redeliverAll: () => webhooks.deliverEach([...webhooks.all]),
    failNext: (fault) => front.faults.add(fault),
    onComment: (listener) => void activity.listeners.push(listener),
    addRepo: (name, path) => world.addRepo(name, resolve(path), "main"),
    makePrivate: (repo) => void (world.repo(repo).isPrivate = true),
    renameRepo(fullName) {
      const repo = world.repo();
      const [login = "", name] = fullName.split("/");
      const owner = world.findUser(login) ?? world.addUser(login, "read", "Organization");
      Object.assign(repo, { owner, name, fullName, formerNames: [repo.fullName] });
    },
    uploadImage: (bytes) => uploadImage(world, Buffer.from(bytes)),
    setRole(login, role) {
      (world.findUser(login) ?? world.addUser(login, role)).role = role;
    },
    expireTokens: () => credentials.expireAll(),
    pullRequests: () => world.repos.flatMap((repo) => repo.pullRequests).map((pull) => viewOf(url, pull)),
    mergePullRequest: (number, repo) => pullRequest(number, repo).merge(),
    closePullRequest: (number, repo) => pullRequest(number, repo).close(),
    pullRequest,
    openPullRequest: (pull, repo) => GitHubPull.open(world, activity, world.repo(repo), pull),
    merges: () => [...world.merges],
    beforeNextMerge: (action) => void world.beforeMerge.push(action),
    async mergeQueue(repo) {
      await queuesSettled();
      return world.repo(repo).mergeQueue.map(({ pull, group }) => ({ number: pull.number, group }));
    },
    push: (files, branch = "main", repo) =>
      pushAs(activity, world.repo(repo), branch, files, world.user("maintainer")),
    reportCi: (branch, result, repo) => reportCi(world, activity, world.repo(repo), branch, result),
    upload(name, bytes) {
      const id = world.nextId();
      world.uploads.set(id, world.store(Buffer.from(bytes)));
      return `${url}/user-attachments/files/${id}/${encodeURIComponent(name)}`;
    },
    statuses: (commit) =>
      world.repos.flatMap((repo) => repo.statuses).filter((status) => status.commit === commit),
    requests,
    requestLog: () =>
      requests().map(({ method, operation, created }) => ({ method, name: operation, created })),
    webhooks: () => [...webhooks.all],
    sendWebhook: (event, payload) => webhooks.send(event, payload),
    holdDeliveries: () => webhooks.hold(),
    async stop() {
      const closed = new Promise((done) => server.close(done));
      server.closeAllConnections();
      await Promise.all([closed, webhooks.settled(), queuesSettled()]);
    },
  };
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${z.object({ port: z.number() }).parse(server.address()).port}`;
}

async function populate(url: string, repos: Record<string, string>): Promise<World> {
  const world = new World(url);
  world.addUser("maintainer", "maintain");
  world.addUser("outsider", "read");
  world.addUser(BOT, "write");
  world.addUser("other-bot[bot]", "write", "Bot");
  world.addUser(`${APP.slug}[bot]`, "write", "Bot");
  for (const [name, path] of Object.entries(repos)) {
    const head = await readFile(join(path, "HEAD"), "utf8");
    world.addRepo(name, resolve(path), /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? "main");
  }
  return world;
}

function findPull(world: World, number: number, repo?: string): PullRequest {
  const pull = world.repo(repo).pullRequests.find((each) => each.number === number);
  if (!pull) throw new Error(`The GitHub stand-in has no pull request ${number}.`);
  return pull;
}

function viewOf(site: string, pull: PullRequest): PullRequestView {
  const { number, title, state, draft, merged } = pull;
  const branches = { repo: pull.repo.fullName, head: pull.head.ref, base: pull.base.ref };
  return {
    number,
    title,
    state,
    draft,
    merged,
    ...branches,
    body: pull.body ?? "",
    url: pullRequestUrl(site, pull),
  };
}
