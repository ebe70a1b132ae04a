import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Files } from "../../stand-ins/git-remote.js";
import { until } from "./until.js";

interface Action {
  files?: Files;
  shell?: string;
  say?: string;
  complain?: string;
  exitCode?: number;
  signal?: string;
}

/** One real agent process, waiting to be told what to do. */
class AgentRun {
  readonly prompt: string;
  readonly env: Record<string, string>;
  readonly cwd: string;
  private alive = true;

  constructor(
    call,
    private readonly socket: Socket,
  ) {
    ({ prompt: this.prompt, env: this.env, cwd: this.cwd } = call);
    socket.on("close", () => (this.alive = false));
  }

  read(path: string) {
    return readFileSync(join(this.cwd, path), "utf8");
  }

  write(path: string, content: string) {
    writeFileSync(join(this.cwd, path), content);
  }

  /** Prints a line on stderr, and stays alive. */
  mutters(line: string) {
    this.socket.write(`${JSON.stringify({ mutter: line })}\n`);
  }

  uses(usage: object) {
    this.mutters(`countersign: ${JSON.stringify({ usage: { inputTokens: 0, outputTokens: 0, ...usage } })}`);
  }

  isTurnedAway(failure: string, resetAt?: Date) {
    this.does({ complain: `countersign: ${JSON.stringify({ failure, resetAt })}\n`, exitCode: 1 });
  }

  does(action: Action) {
    this.socket.end(`${JSON.stringify(action)}\n`);
  }

  /** Its connection closes only when its process is gone. */
  async isKilled() {
    await until("the agent to be killed", () => !this.alive);
  }

  findings() {
    return this.env.COUNTERSIGN_FINDINGS!.split(",").filter(Boolean);
  }

  verdict(fields: object = {}) {
    const criteria = [{ criterion: "The greeting is friendly", status: "met", evidence: ["greeting.txt:1"] }];
    return JSON.stringify({
      auditId: this.env.COUNTERSIGN_AUDIT_ID,
      pass: true,
      criteria,
      findings: this.findings().map((id) => ({ id, justified: true })),
      gaps: [],
      ...fields,
    });
  }

  passes(fields: object = {}) {
    this.does({ say: this.verdict(fields) });
  }

  fails(...gaps: string[]) {
    const criteria = [{ criterion: "The greeting is friendly", status: "unmet", evidence: [] }];
    this.does({ say: this.verdict({ pass: false, criteria, gaps }) });
  }
}

export async function startPuppets() {
  const unmet: AgentRun[] = [];
  const sockets: Socket[] = [];
  let meet = (run: AgentRun): unknown => unmet.push(run);
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket);
    createInterface({ input: socket })
      .once("line", (call) => meet(new AgentRun(JSON.parse(call), socket)))
      .on("error", () => socket.destroy());
    // A killed agent resets its connection.
    socket.on("error", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  return {
    command: [process.execPath, join(import.meta.dirname, "puppet-agent.cjs"), String(port)],
    /** The runs that the test has not asked for. */
    unmet,
    /** The next run to start, which must be in this role if one is given. */
    async next(role?: string) {
      const run = await until(`the ${role ?? "next agent"} to start`, () => unmet.shift());
      if (role && run.env.COUNTERSIGN_ROLE !== role)
        throw new Error(`Expected the ${role}, not the ${run.env.COUNTERSIGN_ROLE}.`);
      return run;
    },
    /** Takes the place of `next`, for a story in which crashes decide how many runs there are. */
    onEveryRun: (answer: typeof meet) => void (meet = answer),
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
