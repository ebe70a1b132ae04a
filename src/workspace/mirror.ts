import { existsSync, utimesSync } from "node:fs";
import { mkdir, mkdtemp, rename, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PermanentError } from "../common/errors.js";
import { type KeyedLimit, keyedLimit } from "../common/keyed-limit.js";
import type { Checkpoint } from "../dispatch/audit-report.js";
import type { Target } from "../dispatch/dispatch.js";
import { git, GitError, type GitRemote } from "./git.js";
import { Repository } from "./repository.js";
import { entriesOf } from "./scratch.js";

/** The remote's branches as the last fetch found them. */
export interface Heads {
  base: string;
  /** Null until the dispatch's branch exists. */
  published: string | null;
}

const CHECKPOINT_RETRY_MS = [1000, 5000];
const OLD_REF_MS = 7 * 24 * 60 * 60 * 1000;

/** This node's copy of one remote. It is a cache: whatever matters is pushed. */
export class Mirror extends Repository {
  constructor(
    path: string,
    signal: AbortSignal,
    readonly remote: GitRemote,
    private readonly oneAtATime: KeyedLimit,
  ) {
    super(path, signal);
  }

  /** The same mirror, for work that must go on after this one's run was stopped. */
  until(signal: AbortSignal): Mirror {
    return new Mirror(this.path, signal, this.remote, this.oneAtATime);
  }

  async defaultBranch(): Promise<string> {
    const args = ["ls-remote", "--symref", "--", this.remote.url, "HEAD"];
    const name = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(await this.line(args, { remote: this.remote }))?.[1];
    if (name) return name;
    throw new PermanentError("The repository has no default branch. Push a first commit, or set its `base`.");
  }

  fetch(dispatchId: string, { baseBranch, branch }: Pick<Target, "baseBranch" | "branch">): Promise<Heads> {
    // A pattern may match nothing, where a plain name that is missing would fail the whole fetch.
    const patterns = [`refs/heads/${baseBranch}*`, `refs/heads/${branch}*`, checkpointRef(dispatchId, "*")];
    const refspecs = patterns.map((pattern) => `+${pattern}:${pattern}`);
    return this.exclusively("refs", async () => {
      const args = ["fetch", "--quiet", "--prune", "--no-auto-gc", "--", this.remote.url, ...refspecs];
      await this.git(args, { remote: this.remote });
      const names = [`refs/heads/${baseBranch}`, `refs/heads/${branch}`];
      const listing = await this.line(["for-each-ref", "--format=%(refname) %(objectname)", "--", ...names]);
      const refs = listing.split("\n").map((line) => line.split(" "));
      const [base, published = null] = names.map((name) => refs.find(([ref]) => ref === name)?.[1]);
      if (base) return { base, published };
      throw new PermanentError(
        `The repository has no branch "${baseBranch}". Correct its \`base\` in the config.`,
      );
    });
  }

  /** Puts a commit where any node can find it, away from branches and their CI. */
  async checkpoint(dispatchId: string, runId: string, commit: string): Promise<Checkpoint> {
    const ref = checkpointRef(dispatchId, runId);
    await this.persistently(() => this.push(commit, ref));
    return { ref, commit };
  }

  /** Leaves alone a branch that has gone, or has moved on from `head`. */
  async deleteBranch(branch: string, head: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    const { remote } = this;
    if (!(await this.line(["ls-remote", "--", remote.url, ref], { remote })).startsWith(head)) return;
    await this.git(["push", "--quiet", `--force-with-lease=${ref}:${head}`, "--", remote.url, `:${ref}`], {
      remote,
    });
  }

  /** One at a time, since a repository's rules may refuse a push that changes many refs. */
  async deleteCheckpoints(dispatchId: string, upToRun: number): Promise<void> {
    const prefix = checkpointRef(dispatchId, "");
    const listing = await this.line(["ls-remote", "--", this.remote.url, `${prefix}*`], {
      remote: this.remote,
    });
    for (const [, ref = ""] of listing.split("\n").map((line) => line.split("\t"))) {
      if (ref.startsWith(prefix) && Number.parseInt(ref.slice(prefix.length), 10) <= upToRun)
        await this.push("", ref);
    }
  }

  /** For saving work. Giving up would throw away an agent's whole run, so a brief outage is waited out. */
  async persistently<T>(action: () => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries += 1) {
      try {
        return await action();
      } catch (error) {
        const pause = CHECKPOINT_RETRY_MS[tries];
        if (pause === undefined || error instanceof PermanentError) throw error;
        await sleep(pause, undefined, { signal: this.signal });
      }
    }
  }

  /** Runs take turns at each part of the mirror. */
  exclusively<T>(part: "refs" | "lfs" | "packages", action: () => Promise<T>): Promise<T> {
    return this.oneAtATime(join(this.path, part), action);
  }

  /** Never forces. A refusal by the remote's rules is permanent; a ref that has moved is not. */
  async push(commit: string, ref: string): Promise<void> {
    try {
      await this.git(["push", "--porcelain", "--", this.remote.url, `${commit}:${ref}`], {
        remote: this.remote,
      });
    } catch (error) {
      if (error instanceof GitError && isRefusal(error.message)) {
        throw new PermanentError(error.message, { cause: error });
      }
      throw error;
    }
  }
}

export type OpenMirror = (repo: string, remote: GitRemote, signal: AbortSignal) => Promise<Mirror>;

export function mirrorsIn(directory: string): OpenMirror {
  const oneAtATime = keyedLimit(1);
  return async (repo, remote, signal) => {
    const path = join(directory, `${encodeURIComponent(repo)}.git`);
    if (!existsSync(path)) await oneAtATime(path, () => create(path, signal));
    // Retention goes by this time, and must get no turn between the look above and this.
    utimesSync(path, new Date(), new Date());
    return new Mirror(path, signal, remote, oneAtATime);
  };
}

/**
 * Drops old copies of our own refs, which a run fetches when it needs them, and lets git pack. Git prunes
 * nothing younger than two weeks, so no checkout loses an object that it borrows.
 */
export async function compactMirrors(directory: string, signal: AbortSignal): Promise<void> {
  const names = await entriesOf(directory);
  for (const path of names.filter((name) => name.endsWith(".git")).map((name) => join(directory, name))) {
    const { atime, mtime } = await stat(path);
    const mirror = new Repository(path, signal);
    const refs = await mirror.line([
      "for-each-ref",
      "--format=%(committerdate:unix) %(refname)",
      "refs/countersign",
      "refs/heads/countersign",
    ]);
    const old = refs
      .split("\n")
      .map((line) => line.split(" "))
      .filter(([at, ref]) => ref && Date.now() - Number(at) * 1000 > OLD_REF_MS);
    if (old.length > 0)
      await mirror.git(["update-ref", "--stdin"], {
        input: old.map(([, ref]) => `delete ${ref}\n`).join(""),
      });
    await mirror.git(["-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"]);
    await utimes(path, atime, mtime);
  }
}

/** Made under another name, so that a crash never leaves half a repository in its place. */
async function create(path: string, signal: AbortSignal): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true });
  const draft = await mkdtemp(`${path}.new-`);
  await git(["init", "--quiet", "--bare", "--template="], { cwd: draft, signal });
  await rename(draft, path);
}

function checkpointRef(dispatchId: string, runId: string): string {
  return `refs/countersign/${dispatchId}/${runId}`;
}

function isRefusal(output: string): boolean {
  const raced = /cannot lock ref|failed to update ref|failed to lock|internal server error/i.test(output);
  return !raced && /\[remote rejected\]|returned error: 403/.test(output);
}
