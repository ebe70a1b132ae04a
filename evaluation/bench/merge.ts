import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findDispatch } from "../../src/store/dispatches/queries.js";
import type { StandInIssue } from "../../test/stand-ins/tracker-stand-in.js";
import { createProject, TEST } from "./audit/project.js";
import { createRig, REPO, type Rig } from "./rig.js";
import { median, until } from "./sampling.js";
import type { Trial } from "./trial.js";

/** One for each of the project's modules. */
const PULL_REQUESTS = 10;

/** Ten independent pull requests that passed on the same base, each with an exam, are queued at once. */
export async function benchMerge(trial: Trial): Promise<void> {
  const { report } = trial;
  const rig = await createRig(trial);
  await rig.remote.push(await createProject(join(rig.dir, "packages"), trial));
  const log = join(rig.dir, "commands.log");
  const test = { run: timed("suite", TEST), focus: timed("focus", `${TEST} {files}`), junit: "report.xml" };
  await rig.start("all", {
    repos: { [REPO]: { install: timed("install", "npm ci"), env: { LOG: log }, checks: { test } } },
    agents: {
      instant: { kind: "command", command: ["sh", join(import.meta.dirname, "audit/agent.sh"), log] },
    },
    examiner: "instant",
    limits: { concurrency: PULL_REQUESTS, checks: PULL_REQUESTS },
  });
  const issues = await deliverAll(rig);
  // Without this, the first pull request would land as the tree that was audited, and need no run.
  await rig.github.push({ "NOTES.txt": "The base has moved.\n" });

  await writeFile(log, "");
  const merges = await mergeAll(rig, issues);
  const lines = (await readFile(log, "utf8")).split("\n").map((line) => line.split(" "));
  const named = (...names: string[]): string[][] => lines.filter(([name = ""]) => names.includes(name));
  const suites = named("suite").map(([, start, end]) => ({ start: Number(start), end: Number(end) }));
  const suiteMs = median(suites.map(({ start, end }) => end - start));
  const runsEach = merges.map(({ from, to }) => suites.filter(({ end }) => end > from && end <= to).length);
  const ratios = merges.map(({ from, to }) => (to - from) / suiteMs);

  report.figure("One run of the suite", suiteMs / 1000, "s");
  for (const [index, ratio] of ratios.entries())
    report.figure(`Merge ${index + 1}: time, against one run of the suite`, ratio, "x");
  report.figure("Median merge, against one run of the suite", median(ratios), "x");
  report.atMost(PULL_REQUESTS, "Runs of the whole suite", suites.length);
  report.atMost(1, "Most runs of the whole suite for one merge", Math.max(...runsEach));
  report.figure("Focused runs", named("focus").length);
  report.figure("Installs", named("install").length);
  report.atMost(0, "Agent runs", named("worker", "examiner", "auditor").length);
}

/** The command, made to log its name and when it started and ended, in milliseconds. */
function timed(name: string, command: string): string {
  return `start=$(date +%s%3N); ${command}; code=$?; echo ${name} $start $(date +%s%3N) >> "$LOG"; exit $code`;
}

async function deliverAll(rig: Rig): Promise<StandInIssue[]> {
  const issues: StandInIssue[] = [];
  for (let part = 0; part < PULL_REQUESTS; part += 1) {
    const title = `An empty cart number ${part} totals zero`;
    const issue = await rig.github.openIssue({ title, body: "Its dearest price and average are zero too." });
    await issue.assign();
    issues.push(issue);
  }
  for (const issue of issues) {
    const { audit } = await rig.delivered(issue);
    if (!audit?.exam?.failOnBase) throw new Error(`${issue.identifier} passed without a working exam.`);
  }
  return issues;
}

/** Each merge lasts from the one before it, or from the commands, until the host has made it. */
async function mergeAll(rig: Rig, issues: StandInIssue[]): Promise<{ from: number; to: number }[]> {
  const merges: { from: number; to: number }[] = [];
  const queuedAt = Date.now();
  await Promise.all(issues.map((issue) => issue.comment("/countersign merge")));
  await until("every pull request to be merged", async () => {
    const merged = rig.github.pullRequests().filter((pull) => pull.merged).length;
    while (merges.length < merged) merges.push({ from: merges.at(-1)?.to ?? queuedAt, to: Date.now() });
    return merged === issues.length;
  });
  await rig.quiet();
  for (const { identifier } of issues) {
    const { landing } = (await findDispatch(rig.redis, identifier)) ?? {};
    if (landing?.unchecked) throw new Error(`${identifier} landed as a tree that was not checked.`);
  }
  return merges;
}
