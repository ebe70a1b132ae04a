import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PLAIN_GIT_ENV } from "../../../src/git/git.js";
import { createRemote, type GitRemote, importedCommit } from "../../../test/stand-ins/git-remote.js";
import type { Desk } from "../desk.js";

export const MERGING_REPO = "acme/shop";
const PUSH_TRIES = 5;

/** A line of the log that agents/check.sh writes. */
interface CheckRun {
  tree: string;
  passed: boolean;
  endedAt: number;
  /** The stories whose work was in the tree. */
  stories: number[];
  cwd: string;
}

/** The repo whose pull requests are merged. It is apart from the other stories' repo, whose base never moves. */
export class MergingRepo {
  /** When each of a teammate's commits reached main. */
  readonly pushes = new Map<string, number>();
  private readonly log: string;

  private constructor(
    readonly remote: GitRemote,
    private readonly desk: Desk,
  ) {
    this.log = join(desk.dir, "checks");
    writeFileSync(this.log, "");
  }

  static async create(dir: string, desk: Desk): Promise<MergingRepo> {
    const remote = await createRemote(join(dir, "shop.git"), { "ports/web": "80\n" });
    await remote.git("config", "core.logAllRefUpdates", "true");
    return new MergingRepo(remote, desk);
  }

  get settings(): object {
    const run = `sh '${join(import.meta.dirname, "../agents/check.sh")}' '${this.desk.dir}'`;
    return { merge: "approved", checks: { ports: { run, proof: false } } };
  }

  /** A harmless commit on main. It is synchronous, so that it can land between a request's arrival and its handling. */
  push(): void {
    const commit = importedCommit({ [`teammate-${this.pushes.size}.txt`]: "A note.\n" }, 1);
    const input = commit.replace(/^M /m, "from refs/heads/main^0\nM ");
    const options = { cwd: this.remote.path, env: { PATH: process.env.PATH, ...PLAIN_GIT_ENV }, input };
    for (let tries = 1; ; tries += 1) {
      const { status, stdout, stderr } = spawnSync("git", ["fast-import", "--quiet"], options);
      if (status === 0) return void this.pushes.set(stdout.toString().trim(), Date.now());
      // A merge can move main at the same moment.
      if (tries === PUSH_TRIES) throw new Error(`Cannot push to main: ${stderr.toString()}`);
    }
  }

  /** Oldest first. */
  checkRuns(): CheckRun[] {
    return readFileSync(this.log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => {
        const [tree = "", status, endedAt, stories = "", ...cwd] = line.split(" ");
        return {
          tree,
          passed: status === "0",
          endedAt: Number(endedAt),
          stories: stories.split(",").filter(Boolean).map(Number),
          cwd: cwd.join(" "),
        };
      });
  }
}
