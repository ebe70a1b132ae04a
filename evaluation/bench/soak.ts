import { keys } from "../../src/store/keys.js";
import { dispatchInFull, dispatchInVain } from "./assignments.js";
import { MB } from "./report.js";
import { BASE_SET, createRig, type Rig } from "./rig.js";
import { median } from "./sampling.js";
import type { Trial } from "./trial.js";

const BATCH = 100;
const PARTS = 5;

/** One node's memory over 10,000 dispatches. Those beyond `--agent-share` end when their issue is read. */
export async function benchSoak(trial: Trial): Promise<void> {
  const { report, sized, agentShare } = trial;
  const rig = await createRig(trial);
  const node = await rig.start("all", { ...BASE_SET, limits: { sweep: "12h" } });
  // Only the assignments reach the node. The echoes of its own comments would double the time that this takes.
  rig.github.holdDeliveries();
  const batchesInPart = sized(10_000 / BATCH / PARTS);
  const total = batchesInPart * PARTS * BATCH;
  const wholeAmong = (count: number): number => Math.floor(count * agentShare);

  const memory: number[] = [];
  let started = 0;
  for (let part = 1; part <= PARTS; part += 1) {
    const samples: number[] = [];
    for (let batch = 0; batch < batchesInPart; batch += 1) {
      const whole = wholeAmong(started + BATCH) - wholeAmong(started);
      await Promise.all(
        Array.from({ length: BATCH }, (_, index) =>
          (index < whole ? dispatchInFull : dispatchInVain)(rig, node.url),
        ),
      );
      started += BATCH;
      await rig.quiet();
      samples.push(await node.residentBytes());
    }
    memory.push(median(samples));
    report.figure(`Memory, up to dispatch ${started}`, median(samples) / MB, "MB");
  }

  // The first part is the warm-up.
  report.atMost(1.1, "The last fifth against the second", (memory.at(-1) ?? NaN) / (memory[1] ?? NaN), "x");
  report.atLeast(
    wholeAmong(total),
    "Done, through git and agents",
    await rig.redis.zcard(keys.index("done")),
  );
  const cancelled = await rig.redis.zcard(keys.index("cancelled"));
  report.atLeast(total - wholeAmong(total), "Cancelled on reading the issue", cancelled);
  const transitions = await countTransitions(rig);
  report.figure("Transitions", transitions);
  report.figure("For each second of the node's CPU", (transitions * 1000) / (await node.cpuMs()));
  report.figure("For each second of Redis's CPU", (transitions * 1000) / (await rig.redisCpuMs()));
}

async function countTransitions({ redis }: Rig): Promise<number> {
  const ids = await redis.zrange(keys.index("all"), "0", "-1");
  const versions = await Promise.all(ids.map((id) => redis.hget(keys.dispatch(id), "version")));
  return versions.reduce((sum, version) => sum + Number(version), 0);
}
