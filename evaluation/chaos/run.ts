import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Closers } from "../../src/service/closers.js";
import type { MergeCase } from "./merges/plan.js";
import { playCase } from "./merges/stories.js";
import { verifyMerges } from "./merges/verify.js";
import { disturbNetwork } from "./network.js";
import type { Story } from "./plan.js";
import { processesUnder } from "./processes.js";
import { backUpMidway, tellAcrossRestore } from "./restore.js";
import { tell } from "./stories.js";
import { type Check, verify } from "./verify.js";
import { LEASE_MS, startWorld, type World } from "./world.js";

const STORIES_AT_ONCE = 24;
const MERGE_CASES_AT_ONCE = 5;

export interface Result {
  checks: Check[];
  faults: Map<string, number>;
}

export async function runPlan(
  {
    seed,
    plan,
    merges,
    dir,
    program,
  }: { seed: number; plan: Story[]; merges: MergeCase[]; dir: string; program: string },
  closers: Closers,
): Promise<Result> {
  const world = await startWorld(dir, program, closers);
  const allListen = (): Promise<boolean> =>
    world.until(`every node in ${dir} to listen`, () => world.nodes.every(({ listening }) => listening));
  await allListen();
  const calm = disturbNetwork(world, seed);
  const [stories, cases, restore] = await Promise.all([
    pLimit(STORIES_AT_ONCE).map(plan, (story) => tell(world, story)),
    pLimit(MERGE_CASES_AT_ONCE).map(merges, (each) => playCase(world, each)),
    backUpMidway(world, seed, plan.length),
  ]);
  stories.push(...(await tellAcrossRestore(world, seed, plan.length, restore)));
  calm();

  // Whatever a dead node held comes round again within two leases, and could still double something.
  await sleep(2 * LEASE_MS);
  await world.until("the comments to stop", () => world.stillForMs() > 2 * LEASE_MS);
  await allListen();
  const checks = [...(await verify(world, stories)), ...(await verifyMerges(world, cases))];
  return { checks: [...checks, ...(await shutDown(world, dir))], faults: world.tally };
}

async function shutDown({ nodes, desk, store }: World, dir: string): Promise<Check[]> {
  // Before the nodes stop, as that would end the agents that they had forgotten.
  const agents = processesUnder(dir).filter(
    ({ command }) => command.includes(desk.dir) || command.startsWith("sleep "),
  );
  await Promise.all(nodes.map((node) => node.stop("SIGTERM")));
  await store.stop();
  const left = [...agents, ...processesUnder(dir)].map(
    ({ pid, command, cwd }) => `${pid} in ${cwd}: ${command.slice(0, 100)}`,
  );
  return [
    {
      name: "No node ended by itself",
      checked: nodes.length,
      problems: nodes.flatMap(({ crashes }) => crashes),
    },
    { name: "No process left", checked: nodes.length, problems: left },
  ];
}
