import { Queue } from "bullmq";
import { pino } from "pino";
import { expect, it, onTestFinished } from "vitest";
import { upkeepJob, type UpkeepTask } from "../../src/engine/jobs.js";
import { QUEUE_PREFIX } from "../../src/store/keys.js";
import { createQueues } from "../../src/store/queues/queues.js";
import { startTestRedis } from "../support/redis.js";

it("drops an upkeep job only if a waiting one does the same work", async () => {
  const server = await startTestRedis();
  const queues = createQueues(server.client(), pino({ level: "silent" }));
  const queue = new Queue("upkeep", { connection: server.client(), prefix: QUEUE_PREFIX });
  onTestFinished(async () => {
    await Promise.all([queue.close(), queues.close()]);
    await server.stop();
  });
  const [dispatchId, repo] = ["github-1", "acme/api"];
  const tasks: UpkeepTask[] = [
    { task: "inspect-later", dispatchId },
    { task: "inspect", dispatchId },
    { task: "inspect", dispatchId, forHostQueue: true },
    { task: "mark-pull", dispatchId },
    { task: "read-pull", repo, number: 1 },
    { task: "read-pull", repo, number: 2 },
    { task: "delete-refs", repo, refs: ["refs/countersign/one"] },
    { task: "delete-refs", repo, refs: ["refs/countersign/two"] },
  ];
  for (const [index, task] of [...tasks, tasks[1]!, tasks[4]!].entries())
    await queues.add(upkeepJob(String(index), task, 60_000));
  const waiting = (await queue.getDelayed()).map(({ data }) => data);
  expect(waiting).toHaveLength(tasks.length);
  expect(waiting).toEqual(expect.arrayContaining(tasks));
});
