import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Redis } from "ioredis";
import { PLAIN_GIT_ENV } from "../../../src/git/git.js";
import { findProgram } from "../../../src/sandbox/filesystem/paths.js";
import { runProgram } from "../../../src/sandbox/spawn/run-program.js";
import { keys, QUEUE_PREFIX } from "../../../src/store/keys.js";
import { AGENT, BASE_SET, CHECKS, createRig, REPO, type Rig, TASK } from "../rig.js";
import { interleave, median, pairedRatio } from "../sampling.js";
import type { Trial } from "../trial.js";
import { growHistory } from "./history.js";

/** Milliseconds from the assignment until the worker has started, and until the work is delivered. */
type Timing = Record<"start" | "whole", number>;

/** A clean dispatch with instant agents, beside a shell script that does the same git work. */
export async function benchDispatch(trial: Trial): Promise<void> {
  const { report, sized } = trial;
  const rig = await rigWith({}, trial);
  const withBase = await rigWith(BASE_SET, trial);
  const confined =
    findProgram("bwrap") === undefined ? [] : [await rigWith({ sandbox: "bubblewrap" }, trial)];
  const plan = { warmUp: 3, rounds: sized(15) };
  const [script = [], ours = [], told = [], sandboxed] = await interleave(plan, [
    await prepareScript(rig),
    ...[rig, withBase, ...confined].map((each) => () => timeDispatch(each)),
  ]);

  for (const [part, name] of [
    ["start", "Webhook to agent"],
    ["whole", "Whole dispatch"],
  ] as const) {
    const of = (timings: Timing[]): number[] => timings.map((timing) => timing[part]);
    report.figure(`${name}, shell script`, median(of(script)), "ms");
    report.figure(`${name}, sandbox off`, median(of(ours)), "ms");
    report.figure(`${name}, sandbox off and \`base\` set`, median(of(told)), "ms");
    if (sandboxed) report.figure(`${name}, bubblewrap`, median(of(sandboxed)), "ms");
    report.atMost(2, `${name}, against the script`, pairedRatio(of(ours), of(script)), "x");
    report.figure("The same with `base` set", pairedRatio(of(told), of(script)), "x");
  }
  if (!sandboxed) console.log("  Install bubblewrap to see its figures too.");

  const count = await rig.redis.zcard(keys.index("done"));
  report.figure("Redis memory for each dispatch", (await storedBytes(rig.redis)) / count, "bytes");
}

async function rigWith(settings: object, trial: Trial): Promise<Rig> {
  const rig = await createRig(trial);
  await growHistory(rig.remote);
  await rig.start("all", settings);
  return rig;
}

async function timeDispatch(rig: Rig): Promise<Timing> {
  const issue = await rig.github.openIssue(TASK);
  await rig.quiet(5);
  const assignedAt = Date.now();
  await issue.assign();
  const { round, endedAt } = await rig.delivered(issue);
  return {
    start: startIn(round.attempts[0]?.report ?? "") - assignedAt,
    whole: (endedAt ?? NaN) - assignedAt,
  };
}

/** The script uses the same remote as the service, over the same HTTP. */
async function prepareScript({ dir, github }: Rig): Promise<() => Promise<Timing>> {
  const [url, mirror] = [`${github.url}/${REPO}.git`, join(dir, "by-hand.git")];
  const env = {
    ...PLAIN_GIT_ENV,
    PATH: process.env.PATH,
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`x-access-token:${github.config.token}`)}`,
  };
  async function run(program: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await runProgram(program, args, { cwd: dir, env });
    if (code !== 0) throw new Error(`${program} failed: ${stderr.toString()}`);
    return stdout.toString();
  }
  await run("git", "clone", "--quiet", "--bare", url, mirror);

  return async () => {
    const args = [url, mirror, join(dir, "by-hand"), AGENT, CHECKS.test, `by-hand-${randomUUID()}`];
    const calledAt = Date.now();
    const said = await run("sh", join(import.meta.dirname, "by-hand.sh"), ...args);
    return { start: startIn(said) - calledAt, whole: Date.now() - calledAt };
  };
}

function startIn(report: string): number {
  const [, nanoseconds] = /Started at (\d+)/.exec(report) ?? [];
  if (!nanoseconds) throw new Error(`The worker did not say when it started: ${report}`);
  return Number(nanoseconds) / 1e6;
}

/** The queues are left out: they keep no finished job. */
async function storedBytes(redis: Redis): Promise<number> {
  const names = (await redis.keys("*")).filter((name) => !name.startsWith(QUEUE_PREFIX));
  const sizes = await Promise.all(names.map((name) => redis.memory("USAGE", name, "SAMPLES", 0)));
  return sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0);
}
