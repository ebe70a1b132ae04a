import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NODE_TEST } from "./support/shop.js";
import { GOOD_WORK, passesAudit, startWorld, type WorldOptions } from "./support/world.js";

/** The repo's commands find a folder that outlasts their checkout in `$OUTSIDE`. */
async function worldWith(repo: object, files: WorldOptions["files"] = {}) {
  const world = await startWorld({ files, idle: true });
  await world.configure({
    linear: undefined,
    repos: { "acme/api": { ...repo, env: { OUTSIDE: world.dir } } },
  });
  await world.start();
  async function works(action: object = GOOD_WORK) {
    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does(action);
    await issue.says("Work report");
    return issue;
  }
  const down = join(world.dir, "down");
  return { world, works, database: { stop: () => writeFile(down, ""), start: () => rm(down) } };
}

/** A suite in which `needy` tests need the database, and `plain` ones do not. */
function suiteWorld(needy: number, plain: number, before = "") {
  const suite = `import { test } from "node:test";\nimport fs from "node:fs";
    for (let n = 0; n < ${plain}; n += 1) test("adds " + n, () => {});
    for (let n = 0; n < ${needy}; n += 1) test("stores " + n, () => {
      if (fs.existsSync(process.env.OUTSIDE + "/down")) throw new Error("connect ECONNREFUSED");
    });\n`;
  const checks = { test: { run: `${before}${NODE_TEST}`, junit: "report.xml" } };
  return worldWith({ checks }, { "test/store.test.mjs": suite });
}

/** A shell condition that holds the first `times` times that it is tried on the change. */
function atFirst(times: number) {
  return `grep -q friend greeting.txt && echo >> $OUTSIDE/tries && [ $(wc -l < $OUTSIDE/tries) -le ${times} ]`;
}

test("with the database down the base is broken, and its return credits no change with a fix", async () => {
  const { world, works, database } = await suiteWorld(40, 1);
  await database.stop();
  const issue = await works();
  const waiting = await issue.reaches("waiting");
  expect(waiting).toMatchObject({ reason: "base_broken", attempt: 1 });
  expect(waiting.status).toContain("fails 40 tests, and at most 5 can be set aside");

  await database.start();
  await issue.comment("/countersign retry");
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toMatch(
    /✅ `test` passed.*41 passed[\s\S]*No test was shown to fail/,
  );
  await issue.reaches("done");
});

test("a check with a test set aside is not green, and the next audit does not trust the red base", async () => {
  const { world, works, database } = await suiteWorld(1, 3);
  await database.stop();
  const first = await works();
  const auditor = await world.auditor();
  expect(auditor.prompt).toContain("check:test gave only a partial result");
  auditor.passes();
  const verdict = await first.says("Audit passed");
  expect(verdict).toMatch(/shows nothing about the code behind[\s\S]*⚠️ `test`[\s\S]*Set aside.*stores 0/);
  expect(verdict).not.toContain("✅ `test`");
  const { commit } = await first.reaches("done");
  expect(world.github.statuses(commit!).at(-1)?.description).toContain("with 1 failing test set aside");

  await database.start();
  const second = await works();
  (await world.auditor()).passes();
  expect(await second.says("Audit passed")).not.toContain("now passes");
  await second.reaches("done");
});

test("an outage that only the base's run meets credits no fix", async () => {
  const goesDown = "grep -q friend greeting.txt || touch $OUTSIDE/down; ";
  const { world, works } = await suiteWorld(1, 3, goesDown);
  const issue = await works();
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).not.toContain("now passes");
  await issue.reaches("done");
});

test("a change that does mend a red test is credited", async () => {
  const mended = "grep -q friend greeting.txt && rm -f $OUTSIDE/down || touch $OUTSIDE/down; ";
  const { world, works } = await suiteWorld(1, 3, mended);
  const issue = await works();
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toContain("1 test that fails on the base now passes");
  await issue.reaches("done");
});

test("a base that was green earlier is run again before a change is blamed", async () => {
  const { world, works, database } = await suiteWorld(40, 1);
  const first = await works();
  (await world.auditor()).passes();
  await first.says("Audit passed");
  await first.reaches("done");

  await database.stop();
  const second = await works();
  expect(await second.reaches("waiting")).toMatchObject({ reason: "base_broken", attempt: 1 });
});

test.each([
  ["two failed requests in the setup", { setup: `! { ${atFirst(2)}; }` }, []],
  ["a registry that is down for all of the setup's first tries", { setup: `! { ${atFirst(4)}; }` }, []],
  ["two failed requests in a check", { checks: { lint: `! { ${atFirst(2)}; }` } }, ["exited with code 1"]],
  [
    "one SIGKILL of a check",
    { checks: { test: { run: `${atFirst(1)} && kill -9 $$; ${NODE_TEST}`, junit: "report.xml" } } },
    ["was killed by SIGKILL"],
  ],
])("no attempt is spent on %s", async (_, repo, findings) => {
  const { world } = await worldWith(repo, {
    "a.test.mjs": 'import { test } from "node:test";\ntest("a", () => {});\n',
  });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  const done = await passesAudit(world, issue);
  expect(done).toMatchObject({
    attempt: 1,
    audit: {
      findings: findings.map((ending) => ({ kind: "flaky_check", summary: expect.stringContaining(ending) })),
    },
  });
});

test("two failed requests in the setup do not tell the next worker that it was broken", async () => {
  const { world, works, database } = await worldWith({
    setup: `! { [ -e $OUTSIDE/down ] && ${atFirst(2)}; }`,
  });
  const issue = await works();
  const auditor = await world.auditor();
  await database.stop();
  auditor.fails("It is not warm enough.");
  await issue.says("Audit failed");
  const worker = await world.worker();
  expect(worker.prompt).not.toContain("broken the setup");
  worker.does({ files: { "greeting.txt": "hello, dear\n" } });
  await passesAudit(world, issue);
});

test("a check that is killed on the base too points at the machine, and one killed only with the change fails it", async () => {
  const lint = "if grep -q greedy greeting.txt || [ -e $OUTSIDE/down ]; then sh -c 'kill -9 $$'; exit $?; fi";
  const { world, works, database } = await worldWith({ checks: { lint } });
  const issue = await works({ files: { "greeting.txt": "greedy\n" } });
  expect(await issue.says("Audit failed")).toContain("was killed by SIGKILL");

  await database.stop();
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  expect(await issue.says("Stuck")).toMatch(/killed by SIGKILL.*enough memory/);
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "infrastructure", attempt: 2 });
});

test("ENOSPC in the output of a worker or a check is not a full disk", async () => {
  const lint = "if grep -q broken greeting.txt; then echo 'not ok: handles ENOSPC'; exit 1; fi";
  const { world } = await worldWith({ checks: { lint } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ complain: "No space left on device", exitCode: 3 });
  const worker = await world.worker();
  expect(worker.prompt).toContain("exited with code 3");
  worker.does({ files: { "greeting.txt": "broken\n" } });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain("handles ENOSPC");
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
});
