import { setTimeout as sleep } from "node:timers/promises";
import type { AgentRun } from "./desk.js";
import { EXPECTED, titleOf } from "./expected.js";
import type { ServiceNode } from "./node.js";
import type { Fault, Story } from "./plan.js";
import { processOf } from "./processes.js";
import { LEASE_MS, type World } from "./world.js";

/** Begins before the story does. Returns the ids of the agent runs whose results must not count. */
export async function strike(world: World, story: Story, fault: Fault): Promise<string[]> {
  const { kind, delayMs } = fault;
  let superseded: string[] = [];
  if (kind === "kill-after-commit") await killAfterCommit(world, story);
  else if (kind.includes("outage")) await outageUnderAgent(world, story, fault);
  else if (kind.endsWith("-under-agent")) superseded = await strikeUnderAgent(world, story.number, fault);
  else {
    await sleep(delayMs);
    const node = world.nodes[fault.node];
    if (kind === "restart-redis") await world.store.crash(delayMs / 2);
    else if (kind === "freeze") await node?.frozenDuring(() => sleep(2 * LEASE_MS + delayMs));
    else node?.end(kind === "kill" ? "SIGKILL" : "SIGTERM");
  }
  world.count(kind);
  return superseded;
}

/** The ending is stored, and the node dies before it can queue the last comments and the ping. */
async function killAfterCommit({ taps, until }: World, story: Story): Promise<void> {
  const marks = [`"title":"${titleOf(story)}"`, `"state":"${EXPECTED[story.kind].state}"`];
  const tap = (node: ServiceNode, bytes: Buffer): void => {
    if (!marks.every((mark) => bytes.includes(mark))) return;
    node.end("SIGKILL");
    taps.delete(tap);
  };
  taps.add(tap);
  await until("its ending to be stored", () => !taps.has(tap));
}

/** The agent finishes just as every request to the git remote, or to its issue's tracker, begins to fail. */
async function outageUnderAgent(world: World, { number, tracker }: Story, fault: Fault): Promise<void> {
  const { desk, github, outages, until } = world;
  const letGo = desk.hold(number, fault.role);
  const mends = [letGo];
  try {
    await until(`its ${fault.role}`, () => desk.runs(number, fault.role).findLast(isAlive));
    if (fault.kind === "git-outage-under-agent") {
      for (const on of ["git-fetch", "git-push"] as const)
        mends.push(github.failNext({ on, times: Infinity, as: 503 }));
    } else {
      const outage = { of: tracker };
      outages.add(outage);
      mends.push(() => outages.delete(outage));
    }
    letGo();
    await sleep(2 * LEASE_MS + fault.delayMs);
  } finally {
    for (const mend of mends) mend();
  }
}

export function isAlive({ pid, cwd }: AgentRun): boolean {
  return processOf(pid)?.cwd.startsWith(cwd) ?? false;
}

export async function strikeUnderAgent(
  world: World,
  number: number,
  { kind, role }: Pick<Fault, "kind" | "role">,
): Promise<string[]> {
  const { desk, nodes, until } = world;
  const letGo = desk.hold(number, role);
  try {
    const run = await until(`its ${role}`, () => desk.runs(number, role).findLast(isAlive));
    const node = nodes.find(({ dir }) => run.cwd.startsWith(dir));
    if (!node) throw new Error(`its ${role} ran in ${run.cwd}, which is on no node`);
    if (kind !== "freeze-under-agent") {
      node.end(kind === "kill-under-agent" ? "SIGKILL" : "SIGTERM");
      await until(`its ${role} to end with its node`, () => !isAlive(run));
      return [run.id];
    }

    // The node wakes with a finished result in its hands, while another node is at the same stage.
    await node.frozenDuring(async () => {
      desk.release(run);
      await until(`another ${role} to take over`, () => desk.runs(number, role).at(-1)?.id !== run.id);
    });
    await sleep(LEASE_MS);
    return [run.id];
  } finally {
    letGo();
  }
}
