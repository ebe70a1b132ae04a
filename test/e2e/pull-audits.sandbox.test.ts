import { expect, test } from "vitest";
import { startPairing } from "./support/pairings.js";
import { offer } from "./support/pull-audits.js";

test("a fork runs only on a person's word for its commit, and gets nothing that setupEnv made", async () => {
  const repo = {
    pullRequests: { audit: "all" },
    install: 'mkdir vendor; if [ -n "$REGISTRY_TOKEN" ]; then touch vendor/private; fi',
    setupEnv: { REGISTRY_TOKEN: "a-token-for-the-private-registry" },
    checks: { test: "grep hello greeting.txt && test -d vendor && ! test -e vendor/private" },
  };
  const world = await startPairing("github", {
    repo,
    files: { ".gitignore": "vendor\n" },
    config: { sandbox: "auto", examiner: "puppet" },
  });
  const trusted = await offer(world, { branch: "trusted" });
  await trusted.shows("On the base branch too");

  const { pull, comment, says, said, hasStatus } = await offer(world, { fromFork: true });
  await world.quiet();
  expect(await said()).toEqual([]);
  await comment("/countersign audit");
  const command = `/countersign audit ${await pull.head()}`;
  expect(await says("Answer")).toContain(command);
  await comment(command);
  const examiner = await world.agent("examiner");
  expect(examiner.prompt).toMatch(/own author wrote[^]*Warm it up/);
  expect(examiner.read("greeting.txt")).toBe("hello\n");
  expect(() => examiner.read("vendor/private")).toThrow("ENOENT");
  examiner.does({ say: "There is nothing to test." });
  (await world.auditor()).passes();
  expect(await says("Audit passed")).toContain("The task is empty");
  await hasStatus("success");

  await pull.push({ "greeting.txt": "hello, stranger\n" });
  await hasStatus("pending");
  await comment(command);
  expect(await says("Answer")).toContain("has moved on");
});
