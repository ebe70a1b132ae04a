import { git, type GitOptions, type GitResult } from "./git.js";

/** A git directory that only the service writes, bound to the run that is using it. */
export class Repository {
  constructor(
    readonly path: string,
    readonly signal: AbortSignal,
  ) {}

  git(args: string[], options: Omit<GitOptions, "cwd" | "signal"> = {}): Promise<GitResult> {
    return git(args, { ...options, cwd: this.path, signal: this.signal });
  }

  /** For a command whose whole answer is one line. */
  async line(args: string[], options?: Omit<GitOptions, "cwd" | "signal">): Promise<string> {
    return (await this.git(args, options)).stdout.trim();
  }

  async resolve(revision: string): Promise<string | null> {
    const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", revision];
    return (await this.line(args, { expect: [1] })) || null;
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    if (commit === ancestor) return true;
    return (await this.git(["merge-base", "--is-ancestor", ancestor, commit], { expect: [1] })).code === 0;
  }

  commit(tree: string, parents: string[], message: string): Promise<string> {
    return this.line(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], {
      input: message,
    });
  }
}
