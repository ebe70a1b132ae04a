import { existsSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import type { Agent } from "../../../src/agents/agent.js";
import { withResume, workerHome } from "../../../src/agents/supervision/homes.js";
import { withSilenceRetry } from "../../../src/agents/supervision/watchdog.js";
import { clearDisk } from "../../../src/stages/disk/clear.js";
import { folderWith } from "../../config/folder.js";
import { configWith, failure, FINISHED, NEVER, REQUEST, scripted } from "./builders.js";

const session = { id: "first" };

describe("the watchdog", () => {
  const watch = async (agent: Agent) =>
    withSilenceRetry(agent, (await configWith()).limits).run(REQUEST, NEVER);

  test("nudges the same session once, within the run limit", async () => {
    const agent = scripted({ ...failure("silence"), session }, failure("silence"));
    expect(await watch(agent)).toEqual(failure("silence"));
    expect(agent.requests[1]).toMatchObject({
      resume: session,
      prompt: expect.stringMatching(/^You printed nothing/),
    });
    expect(agent.requests[1]?.deadlineMs).toBeLessThan(3_600_000);
  });

  test.each([
    ["has no session", [failure("silence")]],
    ["has lost its session", [{ ...failure("silence"), session }, failure("lost-session")]],
  ])("gives the task again to an agent that %s", async (_name, turns) => {
    const agent = scripted(...turns, FINISHED);
    expect(await watch(agent)).toEqual(FINISHED);
    expect(agent.requests.at(-1)).toMatchObject({
      resume: undefined,
      prompt: expect.stringMatching(/^Add tax\.\n\nYou printed nothing/),
    });
  });

  test("does not nudge after the run limit", async () => {
    expect(await watch(scripted(failure("timeout")))).toEqual(failure("timeout"));
  });
});

test("a home's session is resumed even after a run that was killed, and replaced once it is lost", async () => {
  const request = { ...REQUEST, home: await workerHome(await folderWith({}), "a", "one") };
  const agent = scripted(
    ({ onEvent }) => {
      onEvent?.({ type: "session", ...session });
      throw new Error("killed");
    },
    failure("lost-session"),
    { ...FINISHED, session: { id: "second" } },
    FINISHED,
  );
  await expect(withResume(agent).run(request, NEVER)).rejects.toThrow("killed");
  expect(await withResume(agent).run(request, NEVER)).toMatchObject(FINISHED);
  await withResume(agent).run(request, NEVER);
  expect(agent.requests.map(({ resume }) => resume?.id)).toEqual([undefined, "first", undefined, "second"]);
});

test("only homes that have been idle for a week are removed", async () => {
  const dataDir = await folderWith({});
  const homes = [await workerHome(dataDir, "idle", "one"), await workerHome(dataDir, "used", "one")];
  const longAgo = new Date(Date.now() - 8 * 24 * 3_600_000);
  for (const home of homes) await utimes(dirname(home), longAgo, longAgo);
  await workerHome(dataDir, "used", "one");
  await clearDisk({ ...(await configWith()), dataDir }, { folders: new Set(), jobs: 0 }, NEVER);
  expect(homes.map((home) => existsSync(home))).toEqual([false, true]);
});
