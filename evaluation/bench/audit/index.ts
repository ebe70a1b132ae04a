import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";
import { createRig, REPO, type Rig } from "../rig.js";
import { interleave, median, pairedRatio } from "../sampling.js";
import type { Trial } from "../trial.js";
import { createProject, TEST } from "./project.js";

const TASK = {
  title: "An empty cart totals zero",
  body: "Its total, dearest price and average are all zero.",
};

interface AuditCost {
  /** From the worker's end to the auditor's. */
  auditSeconds: number;
  /** From the assignment, so that it includes any install before the worker. */
  wholeSeconds: number;
  installs: number;
  suiteRuns: number;
  focusedRuns: number;
}

/** The audit of a typical fix, with its knock-outs and exam, on a new node and on a warm one, beside a plain clone, install and test. */
export async function benchAudit(trial: Trial): Promise<void> {
  const { report, sized } = trial;
  const rig = await createRig(trial);
  await rig.remote.push(await createProject(join(rig.dir, "packages"), trial));
  const log = join(rig.dir, "commands.log");
  const noted = (name: string, command: string): string => `echo ${name} >> "$LOG" && ${command}`;
  const test = { run: noted("suite", TEST), focus: noted("focus", `${TEST} {files}`), junit: "report.xml" };
  await rig.start("all", {
    repos: { [REPO]: { install: noted("install", "npm ci"), env: { LOG: log }, checks: { test } } },
    agents: { instant: { kind: "command", command: ["sh", join(import.meta.dirname, "agent.sh"), log] } },
    examiner: "instant",
    limits: { evidence: "10m" },
  });

  const cold = await timeAudit(rig, log);
  const warm: AuditCost[] = [];
  const [plain = [], ours = []] = await interleave({ warmUp: 0, rounds: sized(3) }, [
    () => timePlainRun(rig),
    async () => {
      const cost = await timeAudit(rig, log);
      warm.push(cost);
      return cost.auditSeconds;
    },
  ]);
  const most = (count: keyof AuditCost): number => Math.max(...warm.map((cost) => cost[count]));

  report.figure("Plain clone, install and test", median(plain), "s");
  report.figure("Cold node: audit", cold.auditSeconds, "s");
  report.figure("Cold node: from the assignment, with the install", cold.wholeSeconds, "s");
  report.figure("Cold node: the same, against the plain run", cold.wholeSeconds / median(plain), "x");
  report.figure("Cold node: installs", cold.installs);
  report.figure("Cold node: runs of the whole suite", cold.suiteRuns);
  report.figure("Cold node: focused runs", cold.focusedRuns);
  report.figure("Warm node: audit", median(ours), "s");
  report.atMost(2.5, "Warm node: audit, against the plain run", pairedRatio(ours, plain), "x");
  report.atMost(0, "Warm node: installs", most("installs"));
  report.figure("Warm node: runs of the whole suite", most("suiteRuns"));
  report.figure("Warm node: focused runs", most("focusedRuns"));
}

async function timeAudit(rig: Rig, log: string): Promise<AuditCost> {
  await writeFile(log, "");
  const issue = await rig.github.openIssue(TASK);
  const assignedAt = Date.now();
  await issue.assign();
  await rig.delivered(issue);
  const lines = (await readFile(log, "utf8")).split("\n").map((line) => line.split(" "));
  const count = (name: string): number => lines.filter(([first]) => first === name).length;
  const endOf = (role: string): number => Number(lines.find(([first]) => first === role)?.[1]);
  return {
    auditSeconds: (endOf("auditor") - endOf("worker")) / 1000,
    wholeSeconds: (endOf("auditor") - assignedAt) / 1000,
    installs: count("install"),
    suiteRuns: count("suite"),
    focusedRuns: count("focus"),
  };
}

/** In an empty home, as on a CI runner. */
async function timePlainRun({ dir, remote }: Rig): Promise<number> {
  const home = await mkdtemp(join(dir, "plain-"));
  const env = { PATH: process.env.PATH, HOME: home, CI: "true", REMOTE: remote.path };
  const start = performance.now();
  const script = `git clone --quiet "$REMOTE" project; cd project; npm ci; ${TEST}`;
  await execa("sh", ["-ec", script], { cwd: home, env, extendEnv: false });
  const seconds = (performance.now() - start) / 1000;
  await removeTree(home);
  return seconds;
}
