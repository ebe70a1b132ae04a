import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { expectLongThreadIsRead } from "./support/long-thread.js";
import { startWorld } from "./support/world.js";

test("agents in a sandbox can read what their prompts had no room for", async () => {
  const world = await startWorld({ idle: true });
  chmodSync(world.dir, 0o755);
  await world.configure({ sandbox: "auto", redis: undefined });
  await world.start();
  expect(world.logs.join("")).toMatch(/sandbox: (bubblewrap|user)/);
  await expectLongThreadIsRead(world);
});
