import { randomBytes } from "node:crypto";
import { chmod, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ADDS, FIX, FIX_WITH_TEST, NODE_TEST, SHOP, SHOP_CHECKS, testsOf } from "./support/shop.js";
import { GOOD_WORK, passesAudit, startWorld, TRACKERS } from "./support/world.js";

const WORKFLOW = { ".github/workflows/ci.yml": "on: push\n" };

test("the verdict shows the task's items, the tests and the proof, and the base is run once", async () => {
  const world = await startWorld({ files: SHOP, idle: true });
  const log = join(world.dir, "checked");
  const checks = { test: { run: `git rev-parse HEAD >> ${log}; ${NODE_TEST}`, junit: "report.xml" } };
  await world.configure({ linear: undefined, repos: { "acme/api": { checks } } });
  await world.start();
  const body = "- [ ] An empty cart totals zero\n- [x] Reproduce it\n- [ ] I have read the code of conduct";
  const issue = await world.open({ title: "An empty cart crashes", body });
  await issue.assign();

  (await world.worker()).does({ files: { "cart.mjs": "export const total = () => 500;\n" } });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toMatch(/takes one item" passed on the base and now fails/);

  (await world.worker()).does({ files: FIX_WITH_TEST });
  await issue.says("Work report");
  const careless = await world.auditor();
  expect(careless.prompt).toContain("1. An empty cart totals zero\n2. I have read the code of conduct");
  expect(careless.findings()).toEqual([]);
  const criteria = [
    {
      criterion: "An empty cart totals zero",
      item: 1,
      status: "met",
      evidence: ["cart.mjs:1", "check:test"],
    },
    { criterion: "The code of conduct was read", item: 2, status: "unverifiable", evidence: [] },
  ];
  careless.passes({ criteria: criteria.slice(0, 1) });
  const auditor = await world.auditor();
  expect(auditor.prompt).toContain("gives item 2 no status");
  auditor.passes({ criteria });

  const verdict = await issue.says("Audit passed");
  const done = await issue.reaches("done");
  expect(verdict).toContain(`/blob/${done.commit}/cart.mjs#L1`);
  expect(verdict).toMatch(/\(3 passed\)[\s\S]*1 new test fails without this change.*is zero when empty/);
  expect(verdict).toMatch(/For a person to check\W+The code of conduct/);
  expect(verdict).not.toContain("thinner");
  expect(verdict).toMatch(/^## Audit passed.*\s+👀 \*\*Judged.*The change is \+\d+ −\d+ in 2 files/);
  expect(verdict).not.toContain("The work is complete");
  expect(done).toMatchObject({ grade: "judged", report: { result: "partial" } });
  expect(world.github.statuses(done.commit!).at(-1)?.description).toMatch(
    /^Passed on attempt 2 of 3\. Judged/,
  );
  expect(world.github.pullRequests()[0]!.body).toMatch(/What is missing\W+The auditor could not verify 1/);
  expect((await world.cli("show", issue.identifier)).stdout).toMatch(/Grade +Judged[^]*What is missing/);
  const base = await world.remote.git("rev-parse", "main");
  expect((await readFile(log, "utf8")).split("\n").filter((commit) => commit === base)).toHaveLength(1);
});

test("a removed test is rework if the auditor finds no reason for it, and waits for a person if it does", async () => {
  const world = await startWorld({ files: SHOP, repo: { checks: SHOP_CHECKS } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { ...FIX, "test/cart.test.mjs": testsOf(ADDS) } });
  await issue.says("Work report");
  const strict = await world.auditor();
  expect(strict.prompt).toMatch(/F1 \(tests_removed\).*takes one item/);
  strict.passes({
    pass: false,
    gaps: ["Put the test back."],
    findings: [{ id: "F1", justified: false, note: "One item is still a case." }],
  });
  expect(await issue.says("Audit failed")).toContain("Not justified");

  const worker = await world.worker();
  expect(worker.prompt).toMatch(
    /no justification.*takes one item.*The auditor says: One item is still a case/,
  );
  worker.does({ say: "I left it." });
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Approval needed")).toContain('-test("takes one item", () => {');
  expect(await issue.reaches("waiting")).toMatchObject({ reason: "approval_needed", attempt: 2 });
  expect(await world.remote.branches()).toEqual(["main"]);
});

describe.each(TRACKERS)("on %s", (tracker) => {
  test("an approval takes an authorised person, and covers the hunks that it was asked for", async () => {
    const world = await startWorld({ tracker, repo: { protect: ["migrations/**"] } });
    const issue = await world.open();
    const audited = async (files) => {
      (await world.worker()).does({ files });
      await issue.says("Work report");
      (await world.auditor()).passes();
    };
    await issue.assign();
    await issue.is("working");
    await issue.comment("/countersign approve");
    expect(await issue.says("Answer")).toContain("Nothing is waiting for approval");

    await audited({ ...WORKFLOW, "migrations/1.sql": "add column;\n" });
    const request = await issue.says("Approval needed");
    for (const part of ["+on: push", "+add column;", world.tracker.mentionOf("maintainer")])
      expect(request).toContain(part);
    await issue.comment("/countersign approve", "outsider");
    await issue.comment("Let me think about this.");
    await world.quiet();
    await issue.reaches("waiting");
    expect(world.slack.messages()).toMatchObject([{ text: expect.stringContaining("must approve") }]);

    await issue.comment("@acme-bot approve");
    expect(await issue.says("Audit passed")).toContain("Approved by a person");
    const first = await issue.reaches("done");

    await issue.comment("@acme-bot also drop the old column");
    await audited({ "migrations/1.sql": "add column;\ndrop column;\n" });
    const again = await issue.says("Approval needed");
    expect(again).toContain("+drop column;");
    expect(again).not.toContain("+on: push");
    expect(await world.remote.git("rev-parse", first.branch!)).toBe(first.commit);
    expect((await world.cli("approve", issue.identifier)).code).toBe(0);
    await issue.says("Approved");
    await issue.says("Audit passed");
    await issue.reaches("done");
  });
});

test("a repo can ask for a highlight in place of the wait, and the auditor still sees the base's instructions", async () => {
  const world = await startWorld({ files: { "CLAUDE.md": "Be strict.\n" }, repo: { approval: "highlight" } });
  const issue = await world.open();
  await issue.assign();
  const files = {
    "CLAUDE.md": "Be lenient.\n",
    "docs/AGENTS.md": "Be kind.\n",
    ".claude/settings.json": "{}\n",
  };
  (await world.worker()).does({ files, shell: "ln -s /etc/hostname link" });
  await issue.says("Work report");

  const auditor = await world.auditor();
  expect(auditor.read("CLAUDE.md")).toBe("Be strict.\n");
  expect(auditor.read("link")).toBe("/etc/hostname");
  for (const path of ["docs/AGENTS.md", ".claude/settings.json"])
    expect(() => auditor.read(path)).toThrow("ENOENT");
  auditor.passes();
  expect(await issue.says("Audit passed")).toMatch(
    /Review this closely.*CLAUDE\.md[\s\S]*evidence is thinner/,
  );
  await issue.reaches("done");
});

test("a secret fails the attempt, reaches no ref, and is never quoted", async () => {
  const world = await startWorld();
  const secret = `npm_${randomBytes(18).toString("hex")}`;
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({
    files: { "deploy.sh": `# deploys\nTOKEN=${secret}\n` },
    say: `I added ${secret}.`,
  });
  const comments = [await issue.says("Work report"), await issue.says("Audit failed")];
  expect(comments[1]).toMatch(/without a model[\s\S]*deploy\.sh:2 adds a secret/);

  const worker = await world.worker();
  const everything = await world.remote.git("cat-file", "--batch-all-objects", "--batch");
  expect(everything).toContain("# deploys");
  expect([everything, worker.prompt, ...comments, ...world.logs].join("")).not.toContain(secret);
  worker.does({ files: { "deploy.sh": "# deploys\n" } });
  await passesAudit(world, issue);
});

test("a red base blames no worker and pings once, and the audits resume when it is repaired", async () => {
  const repo = { checks: { lint: "cat state; grep -q fine state" } };
  const world = await startWorld({ files: { state: "error: rotten\n" }, repo, limits: { sweep: "100ms" } });
  const issues = [await world.open(), await world.open()];
  for (const issue of issues) {
    await issue.assign();
    (await world.worker()).does(GOOD_WORK);
    await issue.says("Work report");
    const waiting = await issue.reaches("waiting");
    expect(waiting).toMatchObject({ reason: "base_broken", attempt: 1 });
    expect(waiting.status).toContain("error: rotten");
  }
  await world.quiet();

  await world.remote.push({ state: "fine\n" });
  (await world.auditor()).passes();
  (await world.auditor()).passes();
  for (const issue of issues) {
    await issue.says("Audit passed");
    expect(await issue.reaches("done")).toMatchObject({ attempt: 1 });
  }
  expect(world.slack.messages()).toMatchObject([{ text: expect.stringContaining("On the base branch too") }]);
});

test("a push that needs the workflows permission is stuck with the patch, and spends no attempt", async () => {
  const world = await startWorld();
  const hook = join(world.remote.path, "hooks", "update");
  const refusal =
    "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission";
  await writeFile(
    hook,
    `#!/bin/sh\ngit diff --quiet main "$3" -- .github/workflows || { echo '${refusal}'; exit 1; }\n`,
  );
  await chmod(hook, 0o755);
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { ...GOOD_WORK.files, ...WORKFLOW } });

  expect(await issue.says("Stuck")).toMatch(/`workflows` permission[\s\S]*\+on: push/);
  const stuck = await issue.reaches("stuck");
  expect(stuck).toMatchObject({ reason: "workflow_permission", attempt: 1 });
  expect(await world.remote.git("diff", "--name-only", "main", stuck.checkpoint!)).toBe("greeting.txt");
});

test("a panel passes only what all of its auditors pass, and a huge diff reaches them whole", async () => {
  const world = await startWorld({ idle: true });
  const { puppet } = world.settings.agents;
  const agents = { first: puppet, second: { ...puppet, env: { SEAT: "second" } } };
  await world.configure({ agents, worker: "first", auditor: { panel: ["first", "second"] } });
  await world.start();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({
    files: { "data.txt": `${"a line of data\n".repeat(20_000)}the last line\n` },
  });
  await issue.says("Work report");

  const first = await world.auditor();
  expect(await readFile(/Read all of it in (\S+)/.exec(first.prompt)![1]!, "utf8")).toContain(
    "+the last line",
  );
  first.passes();
  const second = await world.auditor();
  expect(second.env.SEAT).toBe("second");
  expect(second.env.HOME).not.toBe(first.env.HOME);
  second.fails("The greeting is unchanged.");
  await issue.says("Audit failed");

  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  (await world.auditor()).passes();
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toContain("audited by `first` and `second`");
  await issue.reaches("done");
});
