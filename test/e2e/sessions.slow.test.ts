import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { passesAudit, startWorld } from "./support/world.js";

async function startWith(plan: string) {
  const world = await startWorld({ idle: true, limits: { silence: plan.includes("hang") ? "3s" : "10m" } });
  const file = join(world.dir, "calls");
  const command = [process.execPath, join(import.meta.dirname, "support/posing-claude.js")];
  const env = { CALLS: file, PLAN: plan, ANTHROPIC_API_KEY: "a-dummy-key" };
  const agents = { ...world.settings.agents, claude: { kind: "claude", command, env } };
  await world.configure({ agents, worker: "claude", auditor: "puppet" });
  await world.start();
  const issue = await world.open();
  await issue.assign();
  const calls = () =>
    readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { world, issue, calls };
}

test("rework resumes the worker's session where its files are, and starts afresh with the history where not", async () => {
  const { world, issue, calls } = await startWith("");
  await issue.says("Work report");
  (await world.auditor()).fails("The first gap.");
  await issue.says("Audit failed");
  await issue.says("Work report");
  const auditor = await world.auditor();
  await removeTree(join(world.dir, ".countersign", "homes"));
  auditor.fails("The second gap.");
  await issue.says("Audit failed");
  await passesAudit(world, issue);

  expect(calls().map(({ resumed }) => resumed)).toEqual([null, "session-0", null]);
  for (const part of ["Report 0.", "The first gap.", "Report 1.", "The second gap."])
    expect(calls()[2].prompt).toContain(part);
});

test("a silent worker is nudged once, a second silence fails the run, and its files survive both", async () => {
  const { world, issue, calls } = await startWith("hang,hang");
  const done = await passesAudit(world, issue);

  expect(calls()).toMatchObject([
    { resumed: null },
    { resumed: "session-0", prompt: expect.stringMatching(/^You printed nothing for 3s/) },
    { resumed: "session-0", prompt: expect.stringContaining("was stopped after 3s without output") },
  ]);
  expect(done.attempt).toBe(1);
  expect(await world.remote.git("show", `${done.branch}:greeting.txt`)).toBe("hello\nrun 0\nrun 1\nrun 2");
});
