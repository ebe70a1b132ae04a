import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { put, read, scratch } from "../sandbox/runner-fixture.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

async function withInstall() {
  const log = put(join(scratch(), "installs"), "");
  const world = await startWorld({
    files: { "package.json": "{}" },
    repo: {
      install: "echo ran >> $LOG && mkdir deps && cp package.json deps/list",
      env: { LOG: log },
      checks: { test: "grep hello greeting.txt && cmp package.json deps/list" },
    },
    config: { dataDir: join(log, "../data") },
  });
  const forget = () => removeTree(join(log, "../data/mirrors/acme%2Fapi.git/installs"));
  return { world, forget, installs: () => read(log).split("\n").length - 1 };
}

test("one install serves every attempt and dispatch, whatever a worker does to its copy", async () => {
  const { world, installs } = await withInstall();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  (await world.auditor()).fails("Be friendlier.");
  await issue.says("Audit failed");
  (await world.worker()).does({ files: { "greeting.txt": "hello, dear friend\n" } });
  const { branch } = await passesAudit(world, issue);
  expect(await world.remote.git("diff", "--name-only", "main", branch!)).toBe("greeting.txt");

  const next = await world.open();
  await next.assign();
  (await world.worker()).does({
    ...GOOD_WORK,
    shell: "echo spoilt > deps/list; touch deps/more; git add --all",
  });
  const done = await passesAudit(world, next);
  expect(await world.remote.git("diff", "--name-only", "main", done.branch!)).toBe("greeting.txt");
  expect(installs()).toBe(1);
});

test("a question does not wait for the install, and a wrong guess leaves nothing behind", async () => {
  const { world, forget, installs } = await withInstall();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
  await forget();

  await issue.comment("@acme-bot why friend?");
  (await world.worker()).does({ say: '{ "status": "answer", "text": "It is warm." }' });
  expect(await issue.says("Answer")).toContain("It is warm.");
  expect(installs()).toBe(1);

  await issue.comment("@acme-bot is dear not warmer?");
  const early = await world.worker();
  expect(early.prompt).toContain("Nothing is installed");
  early.does({ files: { "stray.txt": "" }, say: "This needs a change." });
  const worker = await world.worker();
  expect([worker.cwd, worker.read("deps/list")]).toEqual([early.cwd, "{}"]);
  worker.does({ files: { "greeting.txt": "hello, dear\n" } });
  const { branch } = await passesAudit(world, issue);
  expect(await world.remote.git("diff", "--name-only", "main", branch!)).toBe("greeting.txt");
});

test("doctor runs the install, and names its key if it fails", async () => {
  const world = await startWorld({ repo: { install: "echo no such package; exit 3" }, idle: true });
  await world.configure({ agents: { quiet: { kind: "command", command: ["true"] } } });
  expect((await world.cli("doctor")).stdout).toMatch(
    /The install exited with code 3[^]*no such package[^]*Correct repos.acme\/api.install/,
  );
});
