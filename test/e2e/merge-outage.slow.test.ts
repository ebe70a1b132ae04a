import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { keys } from "../../src/store/keys.js";
import { deliver, startPairing } from "./support/pairings.js";
import { until } from "./support/until.js";

test("a commit status that cannot be set does not repeat the checks at the head of the queue", async () => {
  const dir = await mkdtemp(join(tmpdir(), "cs-merge-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  const log = join(dir, "runs");
  const world = await startPairing("github", { repo: { checks: { lint: `echo ran >> ${log}` } } });
  const { issue, done, pull, conversation } = await deliver(world);
  await world.host.push({ "other.txt": "other\n" });
  await writeFile(log, "");

  world.github.failNext({ on: "create-status" });
  await issue.comment("/countersign merge");
  await until("the merge", () => pull.mergeCommit());
  await world.quiet();
  expect(await conversation.says("Merge")).toContain("Merged as");
  expect(world.github.statuses(done.commit!).at(-1)?.description).toContain("Checked again on main");
  expect(await readFile(log, "utf8")).toBe("ran\n");
});

test("an unsent merge comment in a restored backup does not replace the one that tells of the merge", async () => {
  const world = await startPairing("github");
  const { issue, done, pull, conversation } = await deliver(world);
  world.github.failNext({ on: "create-comment", times: 6 });
  const isFailing = async () => (await world.store.hlen(keys.failingWrites)) > 0;
  const backup = until("the merge comment to fail", isFailing).then(() => world.redis.backUp());
  world.github.beforeNextMerge(() => backup);
  await issue.comment("/countersign merge");
  const restore = await backup;
  await until("the merge", () => pull.mergeCommit());
  await world.quiet();

  await restore();
  await until("the recovery", () => world.logs.some((line) => line.includes('"event":"recovered"')));
  await world.quiet();
  expect(await conversation.says("Merge")).toContain("Merged as");
  expect(await issue.is("done")).toMatchObject({ id: done.id, pullRequestState: "merged" });
});
