import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve } from "./support/process-node.js";
import { until } from "./support/until.js";
import { GOOD_WORK, ISSUE, passesAudit, startWorld, type World } from "./support/world.js";

function stepsOf({ steps }: { steps: { name: string; status: string }[] }) {
  return Object.fromEntries(steps.map(({ name, status }) => [name, status]));
}

async function labelled(world: World, label: string) {
  const issue = world.follow(await world.github.openIssue({ ...ISSUE, labels: [label] }));
  await issue.assign();
  return issue;
}

test("a label picks a workflow, whose readers run together and whose steps are verified and retried", async () => {
  const steps = [
    { name: "code", role: "researcher", prompt: "Read the code.", retries: 1 },
    { name: "tests", role: "reviewer", needs: [], prompt: "Read the tests." },
    {
      name: "fix",
      needs: ["code", "tests"],
      prompt: "Use {{steps.tests.output}}",
      retries: 2,
      verify: { file: "fixed.txt", reviewer: true },
    },
    {
      name: "note",
      run: 'cp "${COUNTERSIGN_OUTPUTS}/tests" note.txt; echo copied',
      cwd: "docs",
      verify: { run: "test -s note.txt", contains: "copied" },
    },
    { name: "slow", run: "sleep 60", timeout: "100ms", onError: "skip" },
    { name: "never", run: "touch never.txt" },
    { name: "lint", run: "exit 3", needs: ["note"], onError: "continue" },
    { name: "last", run: "touch last.txt" },
  ];
  const world = await startWorld({
    files: { "docs/a.md": "a\n" },
    config: { workflows: { careful: { labels: ["Bug"], steps } } },
  });
  const issue = await labelled(world, "bug");

  const readers = [await world.agent(), await world.agent()];
  const [code, tests] = ["code", "tests"].map((name) =>
    readers.find(({ env }) => env.COUNTERSIGN_STEP === name)!,
  );
  const hostile = "$(touch pwned) {{title}}";
  tests!.does({ say: hostile, files: { "stray.txt": "" } });
  await until("the checklist to tick", async () =>
    (await issue.reaches("working")).status.includes("- [x] `tests`"),
  );
  code!.does({ say: "## Findings\nIt is one line." });
  const again = await world.agent("researcher");
  expect(again.prompt).toContain("lacks these headings: Risks");
  again.does({ say: "## Findings\nIt is one line.\n## Risks\nNone." });

  const first = await world.worker();
  expect(first.prompt).toContain(`Use ${hostile}`);
  expect(first.prompt).toContain("- code (done)\n- tests (done)\n- fix (this step)\n- note (pending)");
  first.does(GOOD_WORK);
  const second = await world.worker();
  expect(second.prompt).toContain("fixed.txt must exist");
  second.does({ files: { "fixed.txt": "" } });
  (await world.agent("reviewer")).does({ say: '{ "approved": false, "text": "It is empty." }' });
  const third = await world.worker();
  expect(third.prompt).toContain("It is empty.");
  third.does({ files: { "fixed.txt": "yes\n" }, say: "Fixed." });
  (await world.agent("reviewer")).does({ say: '{ "approved": true }' });

  expect(await issue.says("Work report")).toMatch(/Fixed\.[\s\S]*timed out[\s\S]*exited with code 3/);
  (await world.auditor()).fails("It is still cold.");
  await issue.says("Audit failed");
  (await world.worker()).does({ files: { "greeting.txt": "hello, dear friend\n" } });
  const done = await passesAudit(world, issue);
  expect(stepsOf(done)).toEqual({
    code: "done",
    tests: "done",
    fix: "done",
    note: "done",
    slow: "failed",
    never: "skipped",
    lint: "failed",
    last: "done",
    rework: "done",
  });
  expect(done.steps[2]).toMatchObject({
    retries: 2,
    output: "Fixed.",
    startedAt: expect.any(String),
    endedAt: expect.any(String),
  });
  const changed = await world.remote.git("diff", "--name-only", "main", done.branch!);
  expect(changed.split("\n")).toEqual(["docs/note.txt", "fixed.txt", "greeting.txt", "last.txt"]);
  expect(await world.remote.git("show", `${done.branch}:docs/note.txt`)).toBe(hostile);
});

test("after SIGKILL in step 3 of 5, and a change of config, the work goes on at step 3", async () => {
  const steps = [1, 2, 3, 4, 5].map((n) => ({ name: `s${n}`, prompt: `Do part ${n}.` }));
  const world = await startWorld({
    idle: true,
    limits: { lease: "3s" },
    config: { workflows: { five: { steps } } },
  });
  await world.start("web");
  const doomed = await serve(world, "--role", "worker");
  const issue = await world.open();
  await issue.comment("/countersign workflow FIVE");
  for (const n of [1, 2]) (await world.worker()).does({ files: { [`${n}.txt`]: "" } });
  const orphan = await world.worker();
  await doomed.end("SIGKILL");
  await orphan.isKilled();

  await world.configure({ dataDir: "another-disk", workflows: {} });
  await world.start("worker");
  for (const n of [3, 4, 5]) {
    const worker = await world.worker();
    expect([worker.env.COUNTERSIGN_STEP, existsSync(join(worker.cwd, `${n - 1}.txt`))]).toEqual([
      `s${n}`,
      true,
    ]);
    expect(worker.prompt).toContain(`Do part ${n}.`);
    worker.does({ files: { [`${n}.txt`]: "" } });
  }
  expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1 });
});

test("steps are blocked, skipped, rerouted, retried and reopened, from every door, and the workflow abandoned", async () => {
  const steps = [
    { name: "one" },
    { name: "two", verify: { contains: "OK" } },
    { name: "three" },
    { name: "four" },
  ];
  const world = await startWorld({ config: { workflows: { chain: { steps } } } });
  const issue = await labelled(world, "workflow:chain");
  const one = await world.worker();
  const { id } = await issue.is("working");
  await issue.comment("/countersign step skip nine");
  expect(await issue.says("Answer")).toContain("one, two, three, four");
  expect((await world.cli("step", issue.identifier, "block", "three", "legal", "must", "look")).code).toBe(0);
  expect(await issue.says("Reply")).toContain("block three legal must look");
  one.does(GOOD_WORK);
  (await world.worker()).does({ say: "Not yet." });
  expect(await issue.says("Stuck")).toMatch(/step two failed[\s\S]*must contain "OK"/);

  await issue.comment("@acme-bot step reroute two tester be thorough");
  const tester = await world.agent("tester");
  expect(tester.prompt).toContain("be thorough");
  await issue.comment("/countersign step retry two");
  await tester.isKilled();
  (await world.agent("tester")).does({ say: "OK" });
  expect((await issue.reaches("waiting")).status).toContain("legal must look");

  await world.api(`/dispatches/${id}/commands`, { command: "step", text: "skip three approved by legal" });
  await issue.says("Reply");
  const four = await world.worker();
  await issue.comment("@acme-bot status");
  expect(await issue.says("Answer")).toContain("The audit comes next");
  await issue.comment("/countersign step reopen one it missed a case");
  await four.isKilled();
  const reopened = await world.worker();
  expect(stepsOf(await issue.is("working"))).toEqual({
    one: "running",
    two: "pending",
    three: "pending",
    four: "pending",
  });

  await issue.comment("/countersign abandon");
  await reopened.isKilled();
  const { reason, history } = await issue.reaches("cancelled");
  expect(reason).toBe("abandoned");
  expect(history.map(({ note }) => note)).toEqual(
    expect.arrayContaining([
      "step by the operator: block three legal must look",
      "step by maintainer: reopen one it missed a case",
    ]),
  );
});
