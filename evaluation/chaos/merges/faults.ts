import { setTimeout as sleep } from "node:timers/promises";
import { isAlive, strikeUnderAgent } from "../faults.js";
import { LEASE_MS, type World } from "../world.js";
import type { MergeCase } from "./plan.js";

const REDIS_DOWN_MS = 500;

/** Must be called before the pull request is queued, so that its check is held from the start. */
export async function strikeUnderCheck(world: World, { numbers, checkFault }: MergeCase): Promise<void> {
  const { desk, shop, store, until } = world;
  const [number] = numbers;
  if (!checkFault || number === undefined) return;
  if (checkFault === "push" || checkFault === "restart-redis") {
    const letGo = desk.hold(number, "check");
    try {
      await until("its check in the queue", () => desk.runs(number, "check").findLast(isAlive));
      if (checkFault === "push") shop.push();
      else await store.crash(REDIS_DOWN_MS);
    } finally {
      letGo();
    }
  } else await strikeUnderAgent(world, number, { kind: `${checkFault}-under-agent`, role: "check" });
  world.count(`${checkFault}-under-check`);
}

/** Strikes at the first request to merge any of `pulls`, before the host handles it. */
export async function strikeAtMerge(
  world: World,
  { numbers, requestFault }: MergeCase,
  pulls: number[],
): Promise<void> {
  const { mergeTaps, nodes, shop, store, until } = world;
  if (!requestFault) return;
  let ongoing: Promise<void> | undefined;
  const tap = (): "lost-reply" | undefined => {
    for (const pull of pulls) mergeTaps.delete(pull);
    // The node that asks is taken to be the one that checked the tree last.
    const check = shop.checkRuns().findLast(({ stories }) => numbers.some((one) => stories.includes(one)));
    const node = nodes.find(({ dir }) => check?.cwd.startsWith(dir));
    if (requestFault === "push") shop.push();
    if (requestFault === "kill") node?.end("SIGKILL");
    if (requestFault === "restart-redis") ongoing = store.crash(REDIS_DOWN_MS);
    if (requestFault === "freeze") ongoing = node?.frozenDuring(() => sleep(3 * LEASE_MS));
    world.count(`${requestFault}-at-merge`);
    return requestFault === "push" ? undefined : "lost-reply";
  };
  for (const pull of pulls) mergeTaps.set(pull, tap);
  await until("the request to merge", () => pulls.every((pull) => !mergeTaps.has(pull)));
  await ongoing;
}
