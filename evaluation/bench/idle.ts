import { setTimeout as sleep } from "node:timers/promises";
import { startLinear } from "../../test/stand-ins/linear/index.js";
import { MB } from "./report.js";
import { CHECKS, createRig, REPO, TASK } from "./rig.js";
import type { Trial } from "./trial.js";

/** A node with both trackers that has done a dispatch, and so has loaded all that it needs. */
export async function benchIdle(trial: Trial): Promise<void> {
  const { report, closers, sized } = trial;
  const rig = await createRig(trial);
  const linear = await startLinear();
  closers.add(() => linear.stop());
  const repos = { [REPO]: { checks: CHECKS, linear: { teams: ["ENG"] } } };
  const node = await rig.start("all", { linear: linear.config, repos });
  const issue = await rig.github.openIssue(TASK);
  await issue.assign();
  await rig.delivered(issue);

  // V8 gives memory back some seconds after the last activity, and that is work too.
  await sleep(sized(45_000));
  const windowMs = sized(60_000);
  const [nodeBefore, redisBefore] = [await node.cpuMs(), await rig.redisCpuMs()];
  await sleep(windowMs);
  report.atMost(150, "Memory of the node", (await node.residentBytes()) / MB, "MB");
  report.atMost(1, "CPU of the node", (((await node.cpuMs()) - nodeBefore) * 100) / windowMs, "%");
  report.figure(
    "Memory of Redis",
    Number(/used_memory_rss:(\d+)/.exec(await rig.redis.info("memory"))?.[1]) / MB,
    "MB",
  );
  report.figure("CPU of Redis", (((await rig.redisCpuMs()) - redisBefore) * 100) / windowMs, "%");
}
