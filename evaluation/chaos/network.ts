import { setTimeout as sleep } from "node:timers/promises";
import { NODES, roll } from "./plan.js";
import type { World } from "./world.js";

const WEBHOOK_ODDS = { dropped: 0.1, duplicated: 0.15, late: 0.15 };
/** A rate limit stops every node for a second, so it is the rarest. */
const REQUEST_ODDS = { "rate-limit": 0.005, error: 0.02, "lost-reply": 0.03 };
const LATEST_MS = 5000;

/** The seed decides the fate of each tracker's nth webhook and nth request. Returns what ends the faults. */
export function disturbNetwork(
  { github, linear, nodes, outages, mergeTaps, count }: World,
  seed: number,
): () => void {
  let calm = false;

  function fateOf<Fate extends string>(
    odds: Record<Fate, number>,
    what: string,
    ...which: (string | number)[]
  ): Fate | undefined {
    let left = roll(seed, what, ...which);
    for (const fate in odds) {
      left -= odds[fate];
      if (calm || left >= 0) continue;
      count(`${what} ${fate}`);
      return fate;
    }
    return undefined;
  }

  const pullBeingMerged = (): number =>
    Number(/\/pulls\/(\d+)\/merge$/.exec(github.requests().at(-1)?.path ?? "")?.[1]);

  for (const [name, tracker] of Object.entries({ github, linear })) {
    let requests = 0;
    let webhooks = 0;
    tracker.injectFaults(({ name: operation }) => {
      if ([...outages].some(({ of }) => of === name)) return "error";
      const tap = operation === "merge-pull-request" && mergeTaps.get(pullBeingMerged());
      return tap ? tap() : fateOf(REQUEST_ODDS, "request", name, (requests += 1));
    });
    tracker.routeWebhooks(async (send) => {
      const nth = (webhooks += 1);
      const fate = fateOf(WEBHOOK_ODDS, "webhook", name, nth);
      // One that meets a dead or frozen node is lost too: neither stand-in sends it again.
      const deliver = async (copy: "prompt" | "late"): Promise<void> => {
        if (copy === "late") await sleep(roll(seed, "lateness", name, nth) * LATEST_MS);
        const url = nodes[Math.floor(roll(seed, copy, name, nth) * NODES)]?.url;
        if (url) await send(url);
      };
      // Not awaited, so that later webhooks overtake these.
      if (fate === undefined || fate === "duplicated") void deliver("prompt");
      if (fate === "late" || fate === "duplicated") void deliver("late");
    });
  }
  return () => (calm = true);
}
