// What a story may ask of any tracker and any code host. A stand-in answers at once and a real server does not, so
// stories await every call. An action resolves once its webhooks were answered.
import { createHmac } from "node:crypto";
import type { Files, GitRemote } from "../../stand-ins/git-remote.js";
import type { WebhookRouter } from "../../stand-ins/github/webhooks.js";
import type { ReadableIssue } from "./thread.js";

type Awaitable<Value> = Value | Promise<Value>;
/** The default is the maintainer. */
type Actor = "maintainer" | "outsider";

interface AnyConversation extends ReadableIssue {
  comment(body: string, by?: Actor): Promise<unknown>;
}

interface AnyIssue extends AnyConversation {
  assign(by?: Actor): Promise<void>;
  unassign(by?: Actor): Promise<void>;
  /** Only where the tracker is a code host. */
  label?(): Promise<void>;
  unlabel?(): Promise<void>;
  close(by?: Actor): Promise<void>;
  reopen(by?: Actor): Promise<void>;
  edit(text: { title?: string; body?: string }, by?: Actor): Promise<void>;
  blockBy(other: AnyIssue): Promise<void>;
  /** Returns the file's URL. */
  attach(name: string, content: string): Awaitable<string>;
  reactions(): Awaitable<{ comment: string; emoji: string }[]>;
  isOpen(): Awaitable<boolean>;
}

interface AnyPlatform {
  name: string;
  /** Its section of the config. */
  config: { webhookSecret: string };
  /** The key of that section which holds the API's address. */
  urlKey: string;
  routeWebhooks(router: WebhookRouter): void;
  /** Sends every webhook so far again, and returns the statuses. */
  redeliverAll(): Promise<number[]>;
  /** Waits for webhooks that are on their way. */
  settled?(): Promise<void>;
}

export interface AnyTracker extends AnyPlatform {
  botName: string;
  openIssue(issue: { title: string; body?: string; by?: Actor }): Promise<AnyIssue>;
  /** Those of a webhook about an issue. */
  signedHeaders(body: string, secret: string): Record<string, string>;
  /** Where an outsider cannot assign, gives them the least role that can. */
  letOutsiderAssign?(): Promise<void>;
}

interface AnyPull {
  conversation: AnyConversation;
  review(review: {
    state?: "CHANGES_REQUESTED" | "COMMENTED" | "APPROVED";
    body?: string;
    comments?: { path: string; line: number; body: string }[];
    by?: Actor;
  }): Promise<void>;
  threads(): Awaitable<{ id: number; replies: string[] }[]>;
  reply(thread: number, body: string, by?: Actor): Promise<void>;
  /** The login of everyone who was asked for a review, once for each time. */
  asked(): Awaitable<string[]>;
  /** Approves its current commit. */
  approve(by?: Actor): Promise<void>;
  /** The maintainer merges it, with a merge commit. */
  merge(): Promise<void>;
  close(): Promise<void>;
  edit(text: { body: string }): Promise<void>;
  /** Its current commit. */
  head(): Awaitable<string>;
  /** Null unless it is merged. */
  mergeCommit(): Awaitable<string | null>;
  /** A person's commit on its branch, in the fork if it has one. Returns its id. */
  push(files: Files): Promise<string>;
  /** The maintainer pushes a `git revert` of its merge to the base. Returns that commit. */
  revert(): Promise<string>;
}

export interface AnyHost extends AnyPlatform {
  /** The name of the story's repo. */
  repo: string;
  /** For reading. */
  remote: Pick<GitRemote, "git" | "branches">;
  botName: string;
  loginOf(actor: Actor): string;
  /** Oldest first. */
  pullRequests(): Awaitable<
    ({ number: number; draft: boolean; merged: boolean } & Record<
      "url" | "title" | "body" | "state" | "head" | "base",
      string
    >)[]
  >;
  pullRequest(number: number): AnyPull;
  /** A person's pull request into `main`. One from a fork is the outsider's, and any other the maintainer's. */
  openPullRequest(pull: {
    branch: string;
    files: Files;
    title: string;
    body?: string;
    fromFork?: boolean;
  }): Promise<AnyPull & { number: number }>;
  /** Sets the rules of `main`. The maintainer can still push to it. */
  protectBase(rules: { checks?: string[]; approvals?: number; upToDate?: boolean }): Promise<void>;
  /** The default branch is `main`. */
  tip(branch?: string): Awaitable<string>;
  /** Without its last newline, and null if there is no such file. The default ref is `main`. */
  readFile(path: string, ref?: string): Awaitable<string | null>;
  /** The maintainer's commit, by default to `main`. Returns its id. */
  push(files: Files, branch?: string): Promise<string>;
  /** A commit status for a commit, or for the tip of a branch. The default result is `failure`. */
  reportCi(ref: string, status: { name: string; result?: string; summary?: string }): Promise<void>;
  /** Oldest first. */
  statuses(commit: string): Awaitable<{ context: string; state: string }[]>;
}

export function signatureOf(body: string, secret: string) {
  return createHmac("sha256", secret).update(body).digest("hex");
}

export function readersOf(remote: AnyHost["remote"]): Pick<AnyHost, "tip" | "readFile"> {
  return {
    tip: (branch = "main") => remote.git("rev-parse", `refs/heads/${branch}`),
    readFile: async (path, ref = "main") =>
      (await remote.git("ls-tree", ref, "--", path)) ? remote.git("show", `${ref}:${path}`) : null,
  };
}
