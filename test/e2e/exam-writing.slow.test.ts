import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { repoWith } from "./support/audited-branch.js";
import { examsOf, startExamWorld, THE_EXAM, workerAndExaminer } from "./support/exams.js";
import { serve } from "./support/process-node.js";
import { EMPTY, FIX_WITH_TEST, testsOf } from "./support/shop.js";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, type World } from "./support/world.js";

async function assigned(world: World) {
  const issue = await world.open();
  await issue.assign();
  return issue;
}

test("an examiner that crashes costs no attempt, pings nobody and is not run again", async () => {
  const world = await startExamWorld();
  const issue = await assigned(world);
  const { worker, examiner } = await workerAndExaminer(world);
  examiner.does({ files: THE_EXAM, exitCode: 3 });
  expect(await examsOf(world, 1)).toEqual([
    { examiner: "puppet", files: [], problem: "The examiner exited with code 3." },
  ]);
  worker.does(GOOD_WORK);
  expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1 });
  expect(world.slack.messages()).toEqual([]);
});

test("the next examiner takes over from one that is out of service", async () => {
  const world = await startExamWorld({ idle: true });
  const { puppet } = world.settings.agents;
  const roles = { worker: "puppet", auditor: "puppet", examiner: ["first", "second"] };
  await world.configure({ agents: { puppet, first: puppet, second: puppet }, ...roles });
  await world.start();
  const issue = await assigned(world);
  const { worker, examiner } = await workerAndExaminer(world);
  examiner.isTurnedAway("quota");
  (await world.agent("examiner")).does({ files: THE_EXAM });
  expect(await examsOf(world, 1)).toMatchObject([{ examiner: "second", problem: null }]);
  worker.does(GOOD_WORK);
  await passesAudit(world, issue);
});

test("an exam that is lost with its node is written on another", async () => {
  const world = await startExamWorld({ idle: true, limits: { lease: "3s" } });
  await world.start("web");
  const issue = await assigned(world);
  const doomed = await serve(world, "--role", "worker");
  const { worker, examiner } = await workerAndExaminer(world);
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  await doomed.end("SIGKILL");
  await examiner.isKilled();

  await world.configure({ dataDir: "another-disk" });
  await world.start("worker");
  (await world.agent("examiner")).does({ files: THE_EXAM });
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  expect(await issue.reaches("done")).toMatchObject({ attempt: 1 });
  expect(await examsOf(world, 1)).toMatchObject([{ problem: null }]);
});

test("an examiner that spends the budget is stopped, and leaves no exam that would stand", async () => {
  const world = await startExamWorld({ config: { budgets: { dispatch: { usd: 5 } } } });
  const issue = await assigned(world);
  const { worker, examiner } = await workerAndExaminer(world);
  examiner.uses({ usd: 6 });
  await examiner.isKilled();
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  expect(await issue.says("Stuck")).toContain("\\$6.00 of a budget of \\$5.00");
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "budget_exhausted", attempt: 1 });
  expect(await world.store.keys("cs:exams:*")).toEqual([]);
});

test("the status shows the examiner but not its words, and a pause and a cancel stop it", async () => {
  const world = await startExamWorld({ limits: { progress: "300ms" } });
  const issue = await assigned(world);
  const { examiner } = await workerAndExaminer(world);
  examiner.mutters("NOTICE: the exam checks for a comma");
  await until("the status", () =>
    issue.comments().some(({ body }) => /In progress.*the examiner/.test(body)),
  );
  expect(issue.comments().filter(({ body }) => body.includes("checks for a comma"))).toEqual([]);
  await issue.comment("/countersign pause");
  await examiner.isKilled();
  await issue.reaches("waiting");
  await issue.comment("/countersign resume");
  const again = await workerAndExaminer(world);
  await issue.comment("/countersign stop");
  await again.examiner.isKilled();
  await issue.reaches("cancelled");
  expect(await world.store.keys("cs:exams:*")).toEqual([]);
});

test.each([
  ["a node", { limits: { concurrency: 1 } }],
  ["a repo", { repo: { concurrency: 1 } }],
])(
  "with one run at a time for %s, the exam is written between the work and its verdict",
  async (_, options) => {
    const world = await startExamWorld(options);
    const issue = await assigned(world);
    (await world.worker()).does(GOOD_WORK);
    (await world.agent("examiner")).does({ say: "No test can show warmth." });
    await passesAudit(world, issue);
    expect(await examsOf(world, 1)).toMatchObject([
      { files: [], problem: "The examiner left no new test files. It said: No test can show warmth." },
    ]);
  },
);

test("a reply that is only answered pays for no exam, and one that changes the task gets a new one", async () => {
  const world = await startExamWorld();
  const issue = await assigned(world);
  const { worker, examiner } = await workerAndExaminer(world);
  examiner.does({ files: THE_EXAM });
  worker.does(GOOD_WORK);
  await passesAudit(world, issue);

  await issue.comment("@acme-bot Why did you choose that word?");
  (await world.worker()).does({ say: '{"status":"answer","text":"It is warm."}' });
  await issue.says("Answer");
  await issue.reaches("done");

  await issue.comment("@acme-bot please add a full stop.");
  (await world.worker()).does({ files: { "greeting.txt": "hello, friend.\n" }, say: "I added the stop." });
  const late = await world.agent("examiner");
  expect(late.prompt).toContain("please add a full stop.");
  expect(late.prompt).not.toMatch(/I added the stop|I warmed up/);
  expect(late.read("greeting.txt")).toBe("hello\n");
  late.does({ files: THE_EXAM });
  await passesAudit(world, issue);
  await examsOf(world, 2);
});

test("`audit` writes the exam while the checks run, from the base alone", async () => {
  const { dir, cli } = await repoWith({}, FIX_WITH_TEST);
  const seen = join(dir, ".git", "seen");
  await writeFile(join(dir, ".git", "exam"), testsOf(EMPTY));
  const script = `git cat-file --batch-all-objects --batch > ${seen}; cp ${dir}/.git/exam test/exam.test.mjs`;
  const config = parse(await readFile(join(dir, "countersign.yaml"), "utf8"));
  config.agents.writer = { kind: "command", command: ["sh", "-c", script] };
  config.repos["acme/shop"].checks.waits =
    `for n in $(seq 100); do [ -s ${seen} ] && exit; sleep 0.1; done; false`;
  const roles = { worker: "lenient", auditor: "lenient", examiner: "writer" };
  await writeFile(join(dir, "countersign.yaml"), stringify({ ...config, ...roles }));

  const { stdout } = await cli("work", "--task", "task.md", "--json");
  expect(await readFile(seen, "utf8")).toContain("sum + price)");
  expect(await readFile(seen, "utf8")).not.toContain("sum + price, 0)");
  expect(existsSync(join(dir, "test", "exam.test.mjs"))).toBe(false);
  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "passed",
    exam: { examiner: "writer", failOnBase: 1 },
  });
});
