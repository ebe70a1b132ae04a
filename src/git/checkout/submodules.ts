import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { GitError, type GitRemote } from "../git.js";
import type { Mirror } from "../mirror/mirror.js";
import { listTree, withPathsFrom } from "../objects/trees.js";
import { remoteNamedBy } from "../remotes.js";
import { baseSettings, type GitSource } from "./source.js";

export interface Submodule {
  path: string;
  remote: GitRemote;
  /** The submodule's commit in the base, and in the given tree. */
  base: string;
  commit: string;
}

/** The submodules of `tree` that the base has too. Their URLs are the base's, whatever `tree` says. */
export async function submodulesOf(source: GitSource, tree: string): Promise<Submodule[]> {
  if (!source.usesSubmodules) return [];
  const [settings, before, after] = await Promise.all([
    baseSettings(source, ".gitmodules"),
    gitlinksOf(source.mirror, source.base),
    gitlinksOf(source.mirror, tree),
  ]);
  return [...settings].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    const url = settings.get(`submodule.${name}.url`);
    const [base, commit] = [before.get(path), after.get(path)];
    if (!name || !url || !base || !commit || settings.get(`submodule.${name}.update`) === "none") return [];
    const clone = source.remote.clone && join(source.remote.clone, "modules", name);
    const remote = { ...remoteNamedBy(source.remote, url), ...(clone && existsSync(clone) && { clone }) };
    return [{ path, remote, base, commit }];
  });
}

/** Brings a submodule's commit into the mirror. False if its remote answers, but does not have it. */
export function fetchCommit(mirror: Mirror, remote: GitRemote, commit: string): Promise<boolean> {
  const refs = `refs/submodules/${createHash("sha256").update(remote.url).digest("hex").slice(0, 16)}`;
  const pin = `${refs}/pinned/${commit}`;
  const fetch = (url: string, ...refspecs: string[]): Promise<unknown> =>
    mirror.git(["fetch", "--progress", "--prune", "--no-tags", "--no-auto-gc", "--", url, ...refspecs], {
      remote,
    });

  async function fetchFrom(url: string): Promise<boolean> {
    await fetch(url, `+refs/heads/*:${refs}/heads/*`, `+refs/tags/*:${refs}/tags/*`);
    // Being in the mirror is not enough: the commit may be another repository's.
    if (await mirror.resolve(`${commit}^{commit}`)) {
      if (!(await mirror.line(["for-each-ref", "--count=1", "--contains", commit, refs]))) return false;
      await mirror.git(["update-ref", pin, commit]);
      return true;
    }
    try {
      await fetch(url, `${commit}:${pin}`);
      return true;
    } catch (error) {
      if (error instanceof GitError && /not our ref|unadvertised object/.test(error.message)) return false;
      throw error;
    }
  }

  return mirror.exclusively("refs", async () => {
    if (await mirror.resolve(pin)) return true;
    return (remote.clone !== undefined && (await fetchFrom(remote.clone))) || fetchFrom(remote.url);
  });
}

/** A commit made inside a submodule cannot be fetched, so that submodule is reset to its commit in `start`. */
export async function withFetchableSubmodules(
  source: GitSource,
  tree: string,
  start: string,
): Promise<string> {
  const { mirror } = source;
  const lost: string[] = [];
  for (const { path, remote, commit } of await submodulesOf(source, tree)) {
    if (!(await mirror.retryOnOutage(() => fetchCommit(mirror, remote, commit)))) lost.push(path);
  }
  return lost.length === 0 ? tree : withPathsFrom(mirror, tree, start, lost);
}

export async function gitlinksOf(mirror: Mirror, tree: string): Promise<Map<string, string>> {
  const entries = await listTree(mirror, tree);
  return new Map(entries.filter(({ mode }) => mode === "160000").map(({ path, id }) => [path, id]));
}
