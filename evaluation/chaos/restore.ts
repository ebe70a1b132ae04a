import { isAlive } from "./faults.js";
import { type Role, roll, type Story } from "./plan.js";
import { tell, type Told } from "./stories.js";
import { LEASE_MS, type World } from "./world.js";

/** Taken in the thick of things, so that it holds runs under way, unsent writes and a queued merge. */
export async function backUpMidway(
  world: World,
  seed: number,
  stories: number,
): Promise<() => Promise<void>> {
  const runs = Math.ceil(stories * (0.3 + 0.7 * roll(seed, "backup")));
  const { desk, shop, until } = world;
  await until("the time for a backup", () => desk.runCount() >= runs && shop.pushes.size > 1);
  return world.store.backUp();
}

/**
 * Once the planned stories have ended, two more begin, of which the backup knows nothing. With one at its worker
 * and the other at its auditor, the backup is put back under the running nodes.
 */
export async function tellAcrossRestore(
  world: World,
  seed: number,
  storiesSoFar: number,
  restore: () => Promise<void>,
): Promise<Told[]> {
  const { desk, until } = world;
  const roles: Role[] = roll(seed, "restore") < 0.5 ? ["worker", "auditor"] : ["auditor", "worker"];
  const held = roles.map((role, index) => {
    const tracker = index === 0 ? "github" : "linear";
    const story: Story = { number: storiesSoFar + 1 + index, kind: "rework", tracker };
    const letGo = desk.hold(story.number, role);
    return { letGo, told: tell(world, story), run: () => desk.runs(story.number, role).findLast(isAlive) };
  });

  await until("both agents, and the comments to stop", () => {
    return held.every(({ run }) => run()) && world.stillForMs() > 2 * LEASE_MS;
  });
  const underWay = held.map(({ run }) => run()?.id);
  await restore();
  world.count("restore-redis");
  for (const { letGo } of held) letGo();
  return Promise.all(
    held.map(async ({ told }, index) => ({ ...(await told), underRestore: underWay[index] })),
  );
}
