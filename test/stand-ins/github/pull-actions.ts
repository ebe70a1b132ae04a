import { mkdtemp, rm } from "node:fs/promises";
import { type Files, plainGit, revertArguments, writeFiles } from "../git-remote.js";
import type { Activity } from "./activity.js";
import { askGit, commitOf, setHead } from "./git.js";
import { GitHubIssue } from "./issue-actions.js";
import { advanceQueue } from "./merge-queue.js";
import { addPull, closePull, mergePull, tryMerge } from "./pulls.js";
import { inlineCommentJson, reviewJson } from "./review-shapes.js";
import {
  nextNumber,
  type PullRequest,
  type Repo,
  type Review,
  timestamp,
  type User,
  type World,
} from "./world.js";

export interface NewReview {
  state?: Review["state"];
  body?: string;
  comments?: { path: string; line: number | null; body: string; in_reply_to_id?: number }[];
  by?: string;
}

export interface NewPull {
  branch: string;
  files: Files;
  title: string;
  body?: string;
  /** A fork's pull request is the outsider's, and any other the maintainer's. */
  fromFork?: boolean;
  draft?: boolean;
}

export interface CiResult {
  name: string;
  /** The default is `failure`. A check run that is `in_progress` has no conclusion. */
  result?: string;
  /** An Actions job, another App's check run, or a commit status. Only the first has a log apart from its summary. */
  as?: "job" | "check" | "status";
  summary?: string;
  log?: string;
  /** Each event that starts a workflow makes a suite, and a rerun stays in its own. */
  suite?: number;
  annotations?: string[];
}

/** What people do to a pull request on the website. */
export class GitHubPull {
  /** Its comments are those of an issue with the same number. */
  readonly conversation: GitHubIssue;
  readonly number: number;

  constructor(
    private readonly world: World,
    private readonly activity: Activity,
    private readonly pull: PullRequest,
  ) {
    this.conversation = new GitHubIssue(world, activity, pull.conversation);
    this.number = pull.number;
  }

  static async open(world: World, activity: Activity, repo: Repo, fields: NewPull): Promise<GitHubPull> {
    const { branch, files, title, body = null, fromFork, draft = false } = fields;
    const author = world.user(fromFork ? "outsider" : "maintainer");
    const to = fromFork ? `refs/pull/${nextNumber(repo)}/head` : `refs/heads/${branch}`;
    const { before, after } = await commitOn(repo, `refs/heads/${repo.defaultBranch}`, writing(files), to);
    if (!fromFork) await activity.announcePush(repo, { branch, before: "0".repeat(40), after }, author);
    const ends = { head: { ref: branch, sha: after }, base: { ref: repo.defaultBranch, sha: before } };
    const fork = fromFork ? { id: world.nextId(), owner: author } : undefined;
    const pull = addPull(world, repo, { title, body, draft, author, fork, ...ends });
    await activity.announcePull("opened", pull, author);
    return new GitHubPull(world, activity, pull);
  }

  /** Opens another pull request from the same branch, into `base`. */
  async openAlsoInto(base: string): Promise<GitHubPull> {
    const { world, activity } = this;
    const { repo, title, body, draft, author, fork, head } = this.pull;
    const ends = {
      head: { ...head },
      base: { ref: base, sha: (await commitOf(repo.path, `refs/heads/${base}`))! },
    };
    const pull = addPull(world, repo, { title, body, draft, author, fork, ...ends });
    await activity.announcePull("opened", pull, author);
    return new GitHubPull(world, activity, pull);
  }

  head(): string {
    return this.pull.head.sha;
  }

  mergeCommit(): string | null {
    return this.pull.mergeCommit ?? null;
  }

  /** A person's commit on its branch. Returns its id. */
  async push(files: Files): Promise<string> {
    const { world, activity, pull } = this;
    if (!pull.fork) return pushAs(activity, pull.repo, pull.head.ref, files, world.user("maintainer"));
    const moved = await commitOn(pull.repo, `refs/pull/${pull.number}/head`, writing(files));
    setHead(pull, moved.after);
    await activity.announcePull("synchronize", pull, pull.author, moved);
    return moved.after;
  }

  approve(by?: string): Promise<void> {
    return this.review({ state: "APPROVED", by });
  }

  /** Dismisses that person's latest verdict. */
  dismiss(of = "maintainer"): Promise<void> {
    const { world, activity, pull } = this;
    const review = pull.reviews.findLast(
      ({ author, state }) => author === world.user(of) && state !== "COMMENTED",
    )!;
    review.state = "DISMISSED";
    const details = { review: { ...reviewJson(world.url, pull, review), state: "dismissed" } };
    return activity.announcePull("dismissed", pull, world.user("maintainer"), details, "pull_request_review");
  }

  /** As the maintainer, with a merge commit. It closes the issues that the description names. */
  async merge(): Promise<void> {
    const { world, activity } = this;
    await tryMerge(this.#ifOpen());
    const { announced } = await mergePull(world, activity, this.pull, { by: world.user("maintainer") });
    await announced;
  }

  /** The maintainer adds it to GitHub's own merge queue. */
  enqueue(): Promise<void> {
    const by = this.world.user("maintainer");
    this.pull.repo.mergeQueue.push({ pull: this.#ifOpen(), by, head: this.head() });
    const announced = this.activity.announcePull("enqueued", this.pull, by);
    advanceQueue(this.world, this.activity, this.pull.repo);
    return announced;
  }

  close(): Promise<void> {
    return closePull(this.activity, this.#ifOpen(), this.world.user("maintainer"));
  }

  /** The maintainer pushes a `git revert` of its merge to the base. Returns that commit. */
  async revert(): Promise<string> {
    const { repo, base, head, mergeCommit: commit } = this.pull;
    if (!commit) throw new Error(`Pull request ${this.number} is not merged.`);
    const moved = await commitOn(repo, `refs/heads/${base.ref}`, async (clone) => {
      const git = (...args: string[]) => plainGit(clone, ...args);
      await git(...(await revertArguments(git, { commit, head: head.sha })));
    });
    await this.activity.announcePush(repo, { branch: base.ref, ...moved }, this.world.user("maintainer"));
    return moved.after;
  }

  #ifOpen(): PullRequest {
    if (this.pull.state !== "open") throw new Error(`Pull request ${this.number} is not open.`);
    return this.pull;
  }

  /** Fires one webhook for the review, and one for each inline comment. */
  async review({
    state = "CHANGES_REQUESTED",
    body = "",
    comments = [],
    by = "maintainer",
  }: NewReview): Promise<void> {
    const { world, activity, pull } = this;
    const author = world.user(by);
    const inline = comments.map((comment) => ({ ...comment, id: world.nextId() }));
    const review = {
      id: world.nextId(),
      author,
      state,
      body,
      comments: inline,
      commit: pull.head.sha,
      submittedAt: timestamp(),
    };
    pull.reviews.push(review);
    pull.awaited = pull.awaited.filter((name) => name !== author.login);
    const json = { ...reviewJson(world.url, pull, review), state: state.toLowerCase() };
    await activity.announcePull("submitted", pull, author, { review: json }, "pull_request_review");
    for (const comment of inline) {
      const details = { comment: inlineCommentJson(world.url, pull, review, comment) };
      await activity.announcePull("created", pull, author, details, "pull_request_review_comment");
    }
  }

  /** Oldest first, each with the bodies of the comments after its first. */
  threads(): { id: number; replies: string[] }[] {
    const all = this.pull.reviews.flatMap(({ comments }) => comments);
    const repliesTo = (id: number) => all.filter((one) => one.in_reply_to_id === id).map(({ body }) => body);
    return all.filter((one) => !one.in_reply_to_id).map(({ id }) => ({ id, replies: repliesTo(id) }));
  }

  /** GitHub wraps a reply in a review of its own. */
  reply(thread: number, body: string, by?: string): Promise<void> {
    const first = this.pull.reviews.flatMap(({ comments }) => comments).find(({ id }) => id === thread)!;
    return this.review({ state: "COMMENTED", by, comments: [{ ...first, body, in_reply_to_id: thread }] });
  }

  deleteThread(thread: number): void {
    for (const review of this.pull.reviews)
      review.comments = review.comments.filter((one) => (one.in_reply_to_id ?? one.id) !== thread);
  }

  /** Everyone who was asked for a review, once for each time. */
  asked(): string[] {
    return this.pull.reviewEvents.filter(({ event }) => event === "review_requested").map(({ name }) => name);
  }

  removeReviewer(name: string): void {
    this.pull.awaited = this.pull.awaited.filter((other) => other !== name);
    this.pull.reviewEvents.push({ event: "review_request_removed", name, createdAt: timestamp() });
  }

  retitle(title: string): Promise<void> {
    const changes = { title: { from: this.pull.title } };
    this.pull.title = title;
    return this.activity.announcePull("edited", this.pull, this.world.user("maintainer"), { changes });
  }

  /** The web editor saves lines with CRLF. */
  edit({ body }: { body: string }): Promise<void> {
    const changes = { body: { from: this.pull.body } };
    this.pull.body = body.replace(/\r?\n/g, "\r\n");
    return this.activity.announcePull("edited", this.pull, this.world.user("maintainer"), { changes });
  }

  async retarget(branch: string): Promise<void> {
    const { base, repo } = this.pull;
    const changes = { base: { ref: { from: base.ref }, sha: { from: base.sha } } };
    Object.assign(base, { ref: branch, sha: await commitOf(repo.path, `refs/heads/${branch}`) });
    await this.activity.announcePull("edited", this.pull, this.world.user("maintainer"), { changes });
  }

  setDraft(draft: boolean): Promise<void> {
    return this.activity.setDraft(this.pull, draft, this.world.user("maintainer"));
  }

  reopen(): Promise<void> {
    Object.assign(this.pull, { state: "open", closedAt: null });
    return this.activity.announcePull("reopened", this.pull, this.world.user("maintainer"));
  }
}

export async function pushAs(
  activity: Activity,
  repo: Repo,
  branch: string,
  files: Files,
  by: User,
): Promise<string> {
  const moved = await commitOn(repo, `refs/heads/${branch}`, writing(files));
  await activity.announcePush(repo, { branch, ...moved }, by);
  return moved.after;
}

function writing(files: Files): (clone: string) => Promise<void> {
  return async (clone) => {
    await writeFiles(clone, files);
    await plainGit(clone, "add", "--all");
    await plainGit(clone, "commit", "--quiet", "--message", "A change by hand");
  };
}

/** Has `commit` make one commit on the ref `from`, and pushes that to `to`. */
async function commitOn(repo: Repo, from: string, commit: (clone: string) => Promise<void>, to = from) {
  const clone = await mkdtemp(`${repo.path}-clone-`);
  try {
    await plainGit(clone, "init", "--quiet");
    await plainGit(clone, "pull", "--quiet", repo.path, from);
    await commit(clone);
    await plainGit(clone, "push", "--quiet", repo.path, `HEAD:${to}`);
    const [before = "", after = ""] = (await plainGit(clone, "rev-parse", "HEAD^", "HEAD")).split("\n");
    return { before, after };
  } finally {
    await rm(clone, { recursive: true });
  }
}

/** `ref` is a branch or a commit. */
export async function reportCi(
  world: World,
  activity: Activity,
  repo: Repo,
  ref: string,
  ci: CiResult,
): Promise<void> {
  const {
    name,
    result = "failure",
    as = "job",
    summary = null,
    log = null,
    suite = 1,
    annotations = [],
  } = ci;
  const commit = await commitOf(repo.path, ref);
  if (commit === undefined) throw new Error(`${repo.fullName} has no branch or commit ${ref}.`);
  const holders =
    ref === commit && (await askGit(repo.path, "branch", "--format=%(refname:short)", "--contains", commit));
  const branches = holders === false ? [ref] : (holders ?? "").split("\n").filter(Boolean);
  const branch = branches.includes(repo.defaultBranch) ? repo.defaultBranch : (branches[0] ?? "");
  const creator = world.user("other-bot");
  const common = { id: world.nextId(), commit, createdAt: timestamp() };
  if (as === "status") {
    const status = {
      ...common,
      state: result,
      context: name,
      description: summary,
      targetUrl: null,
      creator,
    };
    return activity.addStatus(repo, status, branches);
  }
  const app = as === "job" ? "github-actions" : "other-ci";
  return activity.addCheckRun(
    repo,
    {
      ...common,
      name,
      conclusion: result === "in_progress" ? null : result,
      suite,
      annotations,
      app,
      branch,
      summary,
      log,
    },
    creator,
  );
}
