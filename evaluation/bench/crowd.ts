import { existsSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { keys } from "../../src/store/keys.js";
import { deliver, flood, type Signed, signedAssignments } from "./assignments.js";
import { startRival } from "./intake/rivals.js";
import { MB } from "./report.js";
import { BASE_SET, createRig, type Rig, TASK } from "./rig.js";
import { interleave, median, percentile, until } from "./sampling.js";
import type { ServiceProcess } from "./service-process.js";
import type { Trial } from "./trial.js";

const SLICE = 50;
const STARTING_AT_ONCE = 10;
const GAP_MS = 10;
const BURST_CONNECTIONS = 100;

/** How one node takes webhooks while 200 agents are running on it. */
export async function benchCrowd(trial: Trial): Promise<void> {
  const { report, closers, sized } = trial;
  const rig = await createRig(trial);
  const secret = rig.github.config.webhookSecret;
  const agents = sized(200);
  const { node, sleepers } = await startSleepers(rig, agents);

  // These are for somebody else: each is stored, queued and judged, and the number of agents stays as it is.
  const trickle = signedAssignments(secret, SLICE, "maintainer");
  const servers = [node, await startRival("bare-fastify", [secret], closers)];
  const [ours = [], bare = []] = await interleave(
    { warmUp: 2, rounds: sized(20) },
    servers.map(
      ({ url }) =>
        () =>
          latenciesOf(url, trickle),
    ),
  );
  report.figure("Memory of the node", (await node.residentBytes()) / MB, "MB");
  report.figure("Webhook p50", median(ours.flat()), "ms");
  report.atMost(50, "Webhook p99", percentile(ours.flat(), 0.99), "ms");
  report.figure("The same for Fastify, signature only", percentile(bare.flat(), 0.99), "ms");

  const burst = signedAssignments(secret, sized(100) * BURST_CONNECTIONS);
  const { perSecond, deliveries } = await flood(node.url, burst, BURST_CONNECTIONS);
  report.figure("Burst of assignments to the bot", perSecond, "/s");
  const stored = await rig.redis.exists(deliveries.map((id) => keys.received(`github:${id}`)));
  report.atLeast(burst.length, "Stored", stored);
  report.atLeast(agents, "Agents still running", (await sleepers()).filter(isRunning).length);
  // A clean stop would save 200 checkpoints that nobody wants. The agents die with their node.
  await node.stop("SIGKILL");
  const pids = await sleepers();
  await until("the agents to end", () => Promise.resolve(!pids.some(isRunning)));
}

async function startSleepers(
  rig: Rig,
  count: number,
): Promise<{ node: ServiceProcess; sleepers: () => Promise<number[]> }> {
  const roll = join(rig.dir, "sleepers");
  await mkdir(roll);
  const command = ["sh", "-c", ': > "$ROLL/$$"; exec sleep 1800'];
  const node = await rig.start("all", {
    ...BASE_SET,
    agents: { sleeper: { kind: "command", command, env: { ROLL: roll } } },
    limits: { concurrency: count },
  });
  const sleepers = async (): Promise<number[]> => (await readdir(roll)).map(Number);
  const started = (least: number): Promise<void> =>
    until("the agents to start", async () => (await sleepers()).length >= least);
  for (let opened = 0; opened < count; opened += 1) {
    await started(opened - STARTING_AT_ONCE);
    await (await rig.github.openIssue(TASK)).assign();
  }
  await started(count);
  return { node, sleepers };
}

function isRunning(pid: number): boolean {
  return existsSync(`/proc/${pid}/cwd`);
}

/** Sends at a steady pace, whether or not the answers keep up. */
function latenciesOf(url: string, assignments: Signed[]): Promise<number[]> {
  return Promise.all(
    assignments.map(async (assignment, index) => {
      await sleep(index * GAP_MS);
      const sentAt = performance.now();
      await deliver(url, assignment);
      return performance.now() - sentAt;
    }),
  );
}
