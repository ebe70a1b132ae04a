import { existsSync, utimesSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, stat, utimes } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { LRUCache } from "lru-cache";
import { PermanentError } from "../../common/errors.js";
import { keyedLimit } from "../../common/keyed-limit.js";
import { type OnOutage, retryThroughOutage } from "../../common/outage-retry.js";
import type { Target } from "../../dispatch/model/dispatch.js";
import { entriesOf } from "../../sandbox/filesystem/scratch.js";
import { isRejection } from "../git-output.js";
import { git, GitError, type GitRemote } from "../git.js";
import { type AuthorSource, type BaseCommit, Repository } from "../repository.js";
import { type MirrorPart, withPart } from "./locks.js";

/** The remote's branches as the last fetch found them. */
export interface Heads extends BaseCommit {
  /** Null until the dispatch's branch exists. */
  published: string | null;
  /** Set if the remote has a branch such as `BRANCH/x`, which keeps git from creating the dispatch's. */
  hasBranchBelow?: boolean;
  /** Set if the branch has commits that were dropped from the base. `published` is then a rebuilt `tip`. */
  rebuilt?: { tip: string; conflicts: string[] };
  /** The branch's real tip, if `published` is a copy of it with other commit messages. */
  rewordedFrom?: string;
}

const OLD_REF_MS = 7 * 24 * 60 * 60 * 1000;

/** The folders of refs in which a remote has lately accepted a push from this process. */
const acceptedPushes = new LRUCache<string, true>({ max: 1000, ttl: 10 * 60 * 1000 });

/** This node's copy of one remote. It is a cache: whatever matters is pushed. */
export class Mirror extends Repository {
  constructor(
    path: string,
    signal: AbortSignal,
    readonly remote: GitRemote,
    authorFor?: AuthorSource,
    private readonly onOutage?: OnOutage,
  ) {
    super(path, signal, authorFor);
  }

  /** The same mirror with another signal, for work that continues after the run is stopped. */
  withSignal(signal: AbortSignal, onOutage?: OnOutage): Mirror {
    return new Mirror(this.path, signal, this.remote, this.authorFor, onOutage);
  }

  async defaultBranch(): Promise<string> {
    const args = ["ls-remote", "--symref", "--", this.remote.url, "HEAD"];
    const name = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(await this.line(args, { remote: this.remote }))?.[1];
    if (name) return name;
    throw new PermanentError("The repository has no default branch. Push a first commit, or set its `base`.");
  }

  fetch(dispatchId: string, { baseBranch, branch }: Pick<Target, "baseBranch" | "branch">): Promise<Heads> {
    // Patterns, because a missing plain name would fail the whole fetch.
    const patterns = [`refs/heads/${baseBranch}*`, `refs/heads/${branch}*`, checkpointRef(dispatchId, "*")];
    const refspecs = patterns.map((pattern) => `+${pattern}:${pattern}`);
    return this.exclusively("refs", async () => {
      const args = ["fetch", "--progress", "--prune", "--no-auto-gc", "--", this.remote.url, ...refspecs];
      await this.git(args, { remote: this.remote });
      // Git lists here every ref that matched, changed or not. Reading the list saves starting a process.
      const listing = await readFile(join(this.path, "FETCH_HEAD"), "utf8");
      const lines = listing.matchAll(/^(\w+)\t[\w-]*\tbranch '([^ ]+)' of /gm);
      const heads = new Map(Array.from(lines, ([, commit, name]) => [name, commit]));
      const [base, published = null] = [heads.get(baseBranch), heads.get(branch)];
      const hasBranchBelow = [...heads.keys()].some((name) => name?.startsWith(`${branch}/`));
      if (base) return { base, published, ...(hasBranchBelow && { hasBranchBelow }) };
      throw new PermanentError(
        `The repository has no branch "${baseBranch}". Correct its \`base\` in the config.`,
      );
    });
  }

  /** Fetches a commit by its id, unless the mirror has it. */
  async fetchCommit(commit: string): Promise<void> {
    if (await this.resolve(`${commit}^{commit}`)) return;
    const flags = ["--progress", "--no-write-fetch-head", "--no-auto-gc", "--no-tags"];
    await this.git(["fetch", ...flags, "--", this.remote.url, commit], { remote: this.remote });
  }

  /** Asks the remote, and fetches nothing. */
  async tipOf(branch: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    return (await this.remoteRefs([ref])).get(ref);
  }

  /** The remote's branches that keep git from creating this one: `a` and `a/b` cannot both exist. */
  async conflictingBranches(branch: string): Promise<string[]> {
    const parts = branch.split("/");
    const patterns = parts.map((_, index) => `refs/heads/${parts.slice(0, index + 1).join("/")}`);
    const refs = await this.remoteRefs([...patterns, `refs/heads/${branch}/*`], ["--heads"]);
    const names = [...refs.keys()].map((ref) => ref.slice("refs/heads/".length));
    return names.filter((name) => branch.startsWith(`${name}/`) || name.startsWith(`${branch}/`));
  }

  /** Does nothing if the branch is gone or has moved from `head`. */
  async deleteBranch(branch: string, head: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    if ((await this.remoteRefs([ref])).get(ref)?.startsWith(head)) await this.push("", ref, head);
  }

  /** Deletes one ref at a time, since a repository's rules may reject a push that changes many. */
  async deleteCheckpoints(dispatchId: string, upToRun: number): Promise<void> {
    const prefix = checkpointRef(dispatchId, "");
    for (const ref of (await this.remoteRefs([`${prefix}*`])).keys()) {
      if (ref.startsWith(prefix) && Number.parseInt(ref.slice(prefix.length), 10) <= upToRun)
        await this.push("", ref);
    }
  }

  /** Skips refs that are already gone. */
  async deleteRefs(refs: string[]): Promise<void> {
    const present = await this.remoteRefs(refs);
    for (const ref of refs) if (present.has(ref)) await this.push("", ref);
  }

  /** Retries through outages, for requests that an agent's finished work depends on. */
  retryOnOutage<T>(request: () => Promise<T>): Promise<T> {
    return retryThroughOutage(request, this.signal, this.onOutage);
  }

  /** Only one run at a time may change each part of the mirror. */
  exclusively<T>(part: MirrorPart, action: () => Promise<T>): Promise<T> {
    return withPart(this, part, action);
  }

  /**
   * Fast-forwards a ref, or forces it if it is still at `replacing`. A rejection by the remote's rules is a permanent
   * error; a ref that has moved is not.
   */
  async push(commit: string, ref: string, replacing?: string): Promise<void> {
    const lease = replacing === undefined ? [] : [`--force-with-lease=${ref}:${replacing}`];
    const args = ["push", "--porcelain", "--progress", ...lease, "--", this.remote.url, `${commit}:${ref}`];
    try {
      await this.git(args, { remote: this.remote });
      if (commit !== "") acceptedPushes.set(this.folderKey(ref), true);
    } catch (error) {
      acceptedPushes.delete(this.folderKey(ref));
      if (error instanceof GitError && isRejection(error.message)) {
        throw new PermanentError(error.message, { cause: error });
      }
      throw error;
    }
  }

  /** Whether the remote has lately accepted a push like this one: of another checkpoint, or a branch in the same folder. */
  hasAcceptedLike(ref: string): boolean {
    return acceptedPushes.has(this.folderKey(ref));
  }

  private folderKey(ref: string): string {
    const folder = ref.startsWith("refs/heads/") ? posix.dirname(ref) : "checkpoints";
    return JSON.stringify([this.path, this.remote.url, folder]);
  }

  /** The commit of each ref on the remote that matches a pattern. */
  private async remoteRefs(patterns: string[], flags: string[] = []): Promise<Map<string, string>> {
    const { remote } = this;
    const listing = await this.line(["ls-remote", ...flags, "--", remote.url, ...patterns], { remote });
    return new Map(
      Array.from(listing.matchAll(/(\w+)\t([^\n]+)/g), ([, commit = "", ref = ""]) => [ref, commit]),
    );
  }
}

export type OpenMirror = (
  repo: string,
  remote: GitRemote,
  signal: AbortSignal,
  authorFor?: AuthorSource,
) => Promise<Mirror>;

export function mirrorsIn(directory: string): OpenMirror {
  const oneAtATime = keyedLimit(1);
  return async (repo, remote, signal, authorFor) => {
    const path = join(directory, `${encodeURIComponent(repo)}.git`);
    if (!existsSync(path)) await oneAtATime(path, () => create(path, signal));
    // Retention uses this mtime. Synchronous, so that cleanup cannot run between the check above and this.
    utimesSync(path, new Date(), new Date());
    return new Mirror(path, signal, remote, authorFor);
  };
}

/**
 * Deletes old local copies of the service's refs, which runs refetch as needed, and repacks. Git prunes nothing under
 * two weeks old, so no checkout loses a borrowed object.
 */
export async function compactMirrors(directory: string, signal: AbortSignal): Promise<void> {
  const names = await entriesOf(directory);
  for (const path of names.filter((name) => name.endsWith(".git")).map((name) => join(directory, name))) {
    const { atime, mtime } = await stat(path);
    const mirror = new Repository(path, signal);
    const dates = await mirror.refs(["refs/countersign", "refs/heads/countersign"], "committerdate:unix");
    const old = [...dates].filter(([, at]) => Date.now() - Number(at) * 1000 > OLD_REF_MS);
    await withPart(mirror, "refs", async () => {
      const input = old.map(([ref]) => `delete ${ref}\n`).join("");
      if (input) await mirror.git(["update-ref", "--stdin"], { input });
      await mirror.git(["pack-refs", "--all"]);
    });
    // Packing objects is slow, and needs no lock as long as it leaves refs alone.
    const settings = ["gc.auto=6700", "gc.autoDetach=false", "gc.packRefs=false"];
    await mirror.git([...settings.flatMap((setting) => ["-c", setting]), "gc", "--auto", "--quiet"]);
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

/** The ref for a run's work. Any node can fetch it, and it triggers no CI. */
export function checkpointRef(dispatchId: string, runId: string): string {
  return `refs/countersign/${dispatchId}/${runId}`;
}
