import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { SetupError } from "../../common/errors.js";
import { Repository } from "../../git/repository.js";
import type { Terminal } from "../terminal.js";

/** The user's repository, and the folder that keeps its runs. All its worktrees share one. */
export interface UserRepo {
  own: Repository;
  gitDir: string;
  name: string;
  stateDir: string;
}

export async function findUserRepo({ cwd, environment }: Terminal): Promise<UserRepo | null> {
  const own = new Repository(cwd, new AbortController().signal);
  const gitDir = await own.line(["rev-parse", "--path-format=absolute", "--git-common-dir"], {
    expect: [128],
  });
  if (!gitDir) return null;
  const folder = basename(basename(gitDir) === ".git" ? dirname(gitDir) : gitDir);
  const name =
    folder
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[.-]+/, "")
      .slice(0, 60) || "repo";
  const { XDG_STATE_HOME: xdg, HOME: home = homedir() } = environment;
  const states = xdg && isAbsolute(xdg) ? xdg : join(home, ".local", "state");
  const hash = createHash("sha256").update(gitDir).digest("hex").slice(0, 12);
  return { own, gitDir, name, stateDir: join(states, "countersign", `${name}-${hash}`) };
}

/** Where work starts: the checked-out branch as it is committed. */
export async function startingPoint({
  own,
}: UserRepo): Promise<{ root: string; base: string; dirty: boolean }> {
  const root = await own.line(["rev-parse", "--show-toplevel"], { expect: [128] });
  if (!root) throw new SetupError("Run this inside the repository's working tree.");
  const head = await own.line(["symbolic-ref", "--quiet", "HEAD"], { expect: [1] });
  if (!head) throw new SetupError("HEAD is detached. Start from a branch: `git switch --create NAME`.");
  if (!(await own.resolve("HEAD"))) throw new SetupError("This branch has no commit yet. Make one first.");
  if ((await own.line(["rev-parse", "--is-shallow-repository"])) === "true")
    throw new SetupError("This clone is shallow. Run `git fetch --unshallow` first.");
  // Without these, `status` would rewrite the index and run the repository's fsmonitor hook.
  const quietly = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
  const changes = await own.line([...quietly, "status", "--porcelain", "--ignore-submodules"]);
  return { root, base: head.replace(/^refs\/heads\//, ""), dirty: changes !== "" };
}
