import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MB } from "../report.js";
import { createRig, TASK } from "../rig.js";
import type { Trial } from "../trial.js";

const AGENT = join(import.meta.dirname, "bulky-agent.mjs");
const MOST_MB = 300;
const LONGEST_WAIT_MS = 1000;

const CASES = [
  { name: "no bulk", bulk: "text", count: 0, bytes: 0 },
  {
    name: "a body of 60,000 dots",
    bulk: "text",
    count: 0,
    bytes: 0,
    body: `- [ ] a\n\nwww.a.b${".".repeat(60_000)}c`,
  },
  { name: "twelve 1.9 MB data files", bulk: "text", count: 12, bytes: 1.9 * MB },
  { name: "ten 100 MB text files", bulk: "text", count: 10, bytes: 100 * MB },
  { name: "ten 100 MB binaries", bulk: "binary", count: 10, bytes: 100 * MB },
];

/** Takes each bulky change through a node of its own, and asks the node for its health all the while. */
export async function benchChanges(trial: Trial): Promise<void> {
  const { report, sized } = trial;
  const rig = await createRig(trial);
  for (const { name, bulk, count, bytes, body = TASK.body } of CASES) {
    const command = [process.execPath, AGENT, bulk, String(count), String(sized(bytes))];
    const node = await rig.start("all", { agents: { bulky: { kind: "command", command } } });
    const issue = await rig.github.openIssue({ ...TASK, body });
    const finished = new AbortController();
    const start = performance.now();
    await issue.assign();
    const [longestMs] = await Promise.all([
      longestWait(`${node.url}/healthz`, finished.signal),
      rig.delivered(issue).finally(() => finished.abort()),
    ]);
    report.figure(`${name}: time to done`, (performance.now() - start) / 1000, "s");
    report.atMost(MOST_MB, `${name}: peak memory`, (await node.peakBytes()) / MB, "MB");
    report.atMost(LONGEST_WAIT_MS, `${name}: longest wait for an answer`, longestMs, "ms");
    await node.stop();
  }
}

async function longestWait(url: string, finished: AbortSignal): Promise<number> {
  let longest = 0;
  while (!finished.aborted) {
    const asked = performance.now();
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
    await response.arrayBuffer();
    longest = Math.max(longest, performance.now() - asked);
    await sleep(50);
  }
  return longest;
}
