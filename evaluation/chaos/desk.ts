import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "./plan.js";

export interface AgentRun {
  id: string;
  /** What it was asked to do. Without faults, no story has two runs with the same. */
  job: string;
  startedAt: number;
  pid: number;
  cwd: string;
}

/** The folder in which the agents note what they do, and find out whether to wait. See agents/common.sh. */
export class Desk {
  constructor(readonly dir: string) {
    mkdirSync(dir);
    for (const name of ["runs", "finished", "passed"]) writeFileSync(join(dir, name), "");
  }

  /** Oldest first. */
  runs(story: number, role: Role | "planner"): AgentRun[] {
    return this.lines("runs")
      .filter((line) => line.startsWith(`${story} ${role} `))
      .map((line) => {
        const [, , id = "", job = "", startedAt, pid, ...cwd] = line.split(" ");
        return { id, job, startedAt: Number(startedAt), pid: Number(pid), cwd: cwd.join(" ") };
      });
  }

  runCount(): number {
    return this.lines("runs").length;
  }

  /** Undefined for a run that was killed, or still goes on. */
  finishedAt({ id, pid }: AgentRun): number | undefined {
    const line = this.lines("finished").find((each) => each.startsWith(`${id} ${pid} `));
    return line === undefined ? undefined : Number(line.split(" ")[2]);
  }

  passedCommits(): Set<string> {
    return new Set(this.lines("passed"));
  }

  /** Makes these agents wait, until the function that it returns is first called. */
  hold(story: number, role: Role): () => void {
    const file = join(this.dir, `hold-${story}-${role}`);
    writeFileSync(file, "");
    return () => rmSync(file, { force: true });
  }

  release({ id }: AgentRun): void {
    writeFileSync(join(this.dir, `release-${id}`), "");
  }

  private lines(name: string): string[] {
    return readFileSync(join(this.dir, name), "utf8").split("\n").slice(0, -1);
  }
}
