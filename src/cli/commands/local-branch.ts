import { join } from "node:path";
import { CommandFailed, SetupError } from "../../common/errors.js";
import type { Config, RepoConfig } from "../../config/schema/settings.js";
import { GitError } from "../../git/git.js";
import { Mirror } from "../../git/mirror/mirror.js";
import { catchUp } from "../../git/objects/commits.js";
import { Repository } from "../../git/repository.js";

export interface LocalBranch {
  name: string;
  settings: RepoConfig;
  /** A copy in `dataDir`. */
  repo: Mirror;
  baseBranch: string;
  base: string;
  /** The branch with the base merged in, since that is what would land. */
  commit: string;
}

export async function openLocalBranch(
  config: Config,
  cwd: string,
  request: { ref: string; base?: string; repo?: string },
  signal: AbortSignal,
): Promise<LocalBranch> {
  const own = await repositoryAt(cwd, signal);
  const origin = await own.line(["config", "remote.origin.url"], { expect: [1] });
  const [name, settings] = settingsFor(config, own, origin.toLowerCase(), request.repo);
  const baseRef = request.base ?? (await defaultBase(own, settings.base));
  if (baseRef === null)
    throw new SetupError("This repository has no base branch that is known by name. Give one with --base.");
  const [head, base] = [await commitOf(own, request.ref), await commitOf(own, baseRef)];

  const remote = { url: origin || own.path.replace(/\/\.git$/, ""), clone: own.path };
  const repo = new Mirror(join(config.dataDir, "mirror.git"), signal, remote);
  await own.git(["clone", "--quiet", "--bare", "--template=", ".", repo.path]);
  // The clone of a shallow repository, as CI makes them, holds only its branches.
  if (!(await repo.resolve(`${head}^{commit}`)) || !(await repo.resolve(`${base}^{commit}`))) {
    await repo.git(["fetch", "--quiet", "--update-shallow", own.path, head, base]);
  }
  if ((await repo.git(["merge-base", head, base], { expect: [1] })).code !== 0) {
    throw new SetupError(
      `${request.ref} and ${baseRef} share no history. In a shallow clone, run \`git fetch --unshallow\`.`,
    );
  }

  const message = "Merge the base for an audit\n";
  const { commit, conflicts } = await catchUp(repo, head, { base, published: null }, message);
  if (conflicts.length > 0) {
    throw new CommandFailed(
      `${request.ref} conflicts with ${baseRef} in ${conflicts.join(", ")}. Merge or rebase it first.`,
    );
  }
  const named = baseRef.replace(/^origin\//, "");
  const baseBranch = settings.base ?? (/^(?!HEAD$|[0-9a-f]{7,}$)\w[\w/-]*$/.test(named) ? named : "main");
  return { name, settings, repo, baseBranch, base, commit };
}

async function repositoryAt(cwd: string, signal: AbortSignal): Promise<Repository> {
  try {
    const gitDir = await new Repository(cwd, signal).line(["rev-parse", "--absolute-git-dir"]);
    return new Repository(gitDir, signal);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new SetupError(`Run this inside a git repository. ${error.message}`);
  }
}

/** The configured repo that --repo names, or the only one, or the one that this repository is a clone of. */
function settingsFor(
  { repos }: Config,
  own: Repository,
  origin: string,
  wanted: string | undefined,
): [string, RepoConfig] {
  const all = Object.entries(repos);
  const originPath = origin.replace(/(?:\.git)?\/?$/, "").replace(":", "/");
  const matches = all.filter(([name, { url }]) => {
    if (wanted !== undefined) return name.toLowerCase() === wanted.toLowerCase();
    const here = url !== undefined && (url.toLowerCase() === origin || join(url, ".git") === own.path);
    return all.length === 1 || here || originPath.endsWith(`/${name.toLowerCase()}`);
  });
  if (matches[0] && matches.length === 1) return matches[0];
  if (all.length === 0)
    throw new SetupError("The config has no `repos`. Add one with this repository's checks.");
  throw new SetupError(`Say whose checks to run with --repo, one of: ${Object.keys(repos).join(", ")}.`);
}

/** `base` is the one in the config. */
export async function defaultBase(own: Repository, base: string | undefined): Promise<string | null> {
  const remoteDefault = await own.line(["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"], {
    expect: [1, 128],
  });
  const names = base ? [base] : [remoteDefault.replace(/^origin\//, ""), "main", "master"].filter(Boolean);
  for (const candidate of names.flatMap((name) => [name, `origin/${name}`])) {
    if (await own.resolve(`${candidate}^{commit}`)) return candidate;
  }
  return null;
}

async function commitOf(own: Repository, ref: string): Promise<string> {
  const commit = await own.resolve(`${ref}^{commit}`);
  if (commit === null)
    throw new SetupError(
      `This repository has no branch or commit "${ref}". \`git branch --all\` lists them.`,
    );
  return commit;
}
