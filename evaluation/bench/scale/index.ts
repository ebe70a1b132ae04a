import { keys } from "../../../src/store/keys.js";
import { dispatchInVain, flood, signedAssignments } from "../assignments.js";
import { BASE_SET, createRig, type Rig, TASK } from "../rig.js";
import { interleave, median, pairedRatio, until } from "../sampling.js";
import type { ServiceProcess } from "../service-process.js";
import type { Trial } from "../trial.js";
import { seedCopies } from "./seed.js";

const SWEEP_MS = 100;

type Cost = () => Promise<number>;

/** What the same work costs with 100,000 finished dispatches in Redis, against 1,000. */
export async function benchScale(trial: Trial): Promise<void> {
  const { report, sized } = trial;
  const counts = [1000, sized(100_000)];
  const rigs = await Promise.all(counts.map((count) => rigWith(count, trial)));

  async function compare(
    name: string,
    [role, settings]: Parameters<Rig["start"]>,
    costOn: (rig: Rig, node: ServiceProcess) => Cost,
  ): Promise<void> {
    const sides = await Promise.all(
      rigs.map(async (rig) => ({ rig, node: await rig.start(role, settings) })),
    );
    const costs = sides.map(({ rig, node }) => costOn(rig, node));
    const [few = [], many = []] = await interleave({ warmUp: 3, rounds: sized(12) }, costs);
    await Promise.all(sides.map(({ node }) => node.stop()));
    report.figure(`${name}, with ${counts[0]}`, median(few), "ms");
    report.figure(`${name}, with ${counts[1]}`, median(many), "ms");
    report.atMost(1.5, `${name}, ratio`, pairedRatio(many, few), "x");
  }

  await compare("A sweep's CPU", ["worker", { limits: { sweep: `${SWEEP_MS}ms` } }], sweeping);
  await compare("10 short dispatches", ["all", BASE_SET], (rig, node) => timed(() => dispatching(rig, node)));
  await compare("20 listings", ["web"], (rig, node) => timed(() => listing(rig, node)));
  // This comes last, as it leaves the inbox full.
  await compare("512 webhooks", ["web"], ({ github }, { url }) => {
    const assignments = signedAssignments(github.config.webhookSecret, 512);
    return async () => (assignments.length * 1000) / (await flood(url, assignments)).perSecond;
  });
}

async function rigWith(count: number, trial: Trial): Promise<Rig> {
  const rig = await createRig(trial);
  const node = await rig.start("all");
  const issue = await rig.github.openIssue(TASK);
  await issue.assign();
  const original = await rig.delivered(issue);
  await node.stop();
  // The seeding would set off a rewrite of the log, which would run on into the measurements.
  await rig.redis.config("SET", "auto-aof-rewrite-percentage", "0");
  await seedCopies(rig.redis, original, count - 1);
  const done = await rig.redis.zcard(keys.index("done"));
  if (done !== count) throw new Error(`${done} dispatches were seeded, not ${count}.`);
  return rig;
}

function timed(work: () => Promise<void>): Cost {
  return async () => {
    const startedAt = performance.now();
    await work();
    return performance.now() - startedAt;
  };
}

/** A sweep runs by itself, so it is measured by the CPU of its node and Redis, and counted by its first request. */
function sweeping(rig: Rig, node: ServiceProcess): Cost {
  const cpuMs = async (): Promise<number> => (await node.cpuMs()) + (await rig.redisCpuMs());
  const sweeps = (): number =>
    rig.github.requests().filter(({ operation }) => operation === "list-events").length;
  return async () => {
    const [cpuBefore, sweepsBefore] = [await cpuMs(), sweeps()];
    await until("three sweeps", () => Promise.resolve(sweeps() >= sweepsBefore + 3));
    return ((await cpuMs()) - cpuBefore) / (sweeps() - sweepsBefore);
  };
}

async function dispatching(rig: Rig, { url }: ServiceProcess): Promise<void> {
  const cancelled = (): Promise<number> => rig.redis.zcard(keys.index("cancelled"));
  const before = await cancelled();
  await Promise.all(Array.from({ length: 10 }, () => dispatchInVain(rig, url)));
  await rig.quiet(5);
  if ((await cancelled()) !== before + 10) throw new Error("Not every dispatch came to its end.");
}

async function listing({ token }: Rig, { url }: ServiceProcess): Promise<void> {
  for (let repeat = 0; repeat < 5; repeat += 1) {
    for (const query of ["", "state=done", "cursor=500", "issue=acme/api%232000500"]) {
      const headers = { authorization: `Bearer ${token}` };
      const response = await fetch(`${url}/api/v1/dispatches?${query}`, { headers });
      const page = await response.text();
      if (!page.startsWith('{"items":[{')) throw new Error(`The listing ?${query} gave ${page}`);
    }
  }
}
