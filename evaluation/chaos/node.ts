import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const RESTART_MS = 1000;

/** One `countersign serve`, which is started again whenever it ends, as a supervisor would. */
export class ServiceNode {
  /** Where it last listened. */
  url: string | undefined;
  listening = false;
  /** Its endings that no fault explains. */
  readonly crashes: string[] = [];
  /** When a fault had it dead, stopping or frozen. */
  readonly absences: { from: number; to: number }[] = [];
  private child: ChildProcess | undefined;
  private ending: { to: number } | undefined;
  private freezes = 0;
  private stopping = false;
  private readonly supervised: Promise<void>;

  constructor(
    private readonly program: string,
    readonly dir: string,
  ) {
    this.supervised = this.supervise();
  }

  end(signal: "SIGKILL" | "SIGTERM"): void {
    this.ending ??= this.beginAbsence();
    this.child?.kill(signal);
  }

  async frozenDuring(wait: () => Promise<unknown>): Promise<void> {
    this.freezes += 1;
    const absence = this.beginAbsence();
    this.child?.kill("SIGSTOP");
    try {
      await wait();
    } finally {
      this.freezes -= 1;
      absence.to = Date.now();
      if (this.freezes === 0) this.child?.kill("SIGCONT");
    }
  }

  /** For good. After SIGTERM, any ending but a clean one counts as a crash. */
  stop(signal: "SIGKILL" | "SIGTERM"): Promise<void> {
    this.stopping = true;
    this.child?.kill(signal);
    return this.supervised;
  }

  private beginAbsence(): { from: number; to: number } {
    const absence = { from: Date.now(), to: Infinity };
    this.absences.push(absence);
    return absence;
  }

  private async supervise(): Promise<void> {
    while (!this.stopping) {
      const ending = await this.serve();
      const expected = this.ending !== undefined || (this.stopping && ending === "0");
      if (!expected) this.crashes.push(`${this.dir} ended with ${ending}`);
      if (!this.stopping) await sleep(RESTART_MS);
    }
  }

  private async serve(): Promise<string> {
    const child = spawn(process.execPath, [this.program, "serve"], {
      cwd: this.dir,
      env: {
        PATH: process.env.PATH,
        TMPDIR: join(this.dir, "tmp"),
        NODE_COMPILE_CACHE: `${this.program}.cache`,
      },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.child = child;
    if (this.ending) this.ending.to = Date.now();
    this.ending = undefined;
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on("line", (line) => this.note(line));
    await once(child, "exit");
    this.listening = false;
    return String(child.signalCode ?? child.exitCode);
  }

  private note(line: string): void {
    appendFileSync(join(this.dir, "log"), `${line}\n`);
    const url = /"url":"([^"]+)".*"listening"/.exec(line)?.[1];
    if (url === undefined) return;
    this.url = url;
    this.listening = true;
  }
}
