import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "./plan.js";

export interface AgentRun {
  id: string;
  pid: number;
  cwd: string;
}

/** The folder in which the agents note what they do, and find out whether to wait. See agents/common.sh. */
export class Desk {
  constructor(readonly dir: string) {
    mkdirSync(dir);
    for (const name of ["runs", "passed"]) writeFileSync(join(dir, name), "");
  }

  /** Oldest first. */
  runs(story: number, role: Role): AgentRun[] {
    return this.lines("runs")
      .filter((line) => line.startsWith(`${story} ${role} `))
      .map((line) => {
        const [, , id = "", pid, ...cwd] = line.split(" ");
        return { id, pid: Number(pid), cwd: cwd.join(" ") };
      });
  }

  passedCommits(): Set<string> {
    return new Set(this.lines("passed"));
  }

  /** Makes these agents wait, until the function that it returns is called. */
  hold(story: number, role: Role): () => void {
    const file = join(this.dir, `hold-${story}-${role}`);
    writeFileSync(file, "");
    return () => rmSync(file);
  }

  release({ id }: AgentRun): void {
    writeFileSync(join(this.dir, `release-${id}`), "");
  }

  private lines(name: string): string[] {
    return readFileSync(join(this.dir, name), "utf8").split("\n").slice(0, -1);
  }
}
