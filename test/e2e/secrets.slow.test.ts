import { expect, test } from "vitest";
import { linesOf, newKey, noise } from "../support/secrets.js";
import { GOOD_WORK, passesAudit, startWorld, type World } from "./support/world.js";

const KEY_FILE = "test/fixtures/server.key";
const withKey = (key: string) => ({ files: { ...GOOD_WORK.files, [KEY_FILE]: key } });
const everythingPushed = (world: World) => world.remote.git("cat-file", "--batch-all-objects", "--batch");

test("no secret is pushed from the end of a 21 MB log, a name, a link or the issue's title", async () => {
  const world = await startWorld();
  const [logged, named, linked, titled] = [
    `sk-proj-${noise("logged", 120)}`,
    `glpat-${noise("named", 20)}`,
    `sk_live_${noise("linked", 24)}`,
    `npm_${noise("titled", 36)}`,
  ];
  const issue = await world.open({ title: `Stop using ${titled}`, body: "It has leaked." });
  await issue.assign();
  const log = `yes 'GET /health 200 OK.' | head -n 1100000 > debug.log; echo key=${logged} >> debug.log`;
  (await world.worker()).does({
    shell: `${log}; test $(wc -c < debug.log) -gt 22000000 && echo hi > ${named}.txt; ln -s ${linked} link`,
    say: `I tried ${logged}.`,
  });
  const comments = [await issue.says("Work report"), await issue.says("Audit failed")];
  for (const gap of ["debug.log:1 adds a secret", "link:1 adds a secret", "has a secret in its name"])
    expect(comments[1]).toContain(gap);

  const worker = await world.worker();
  const pushed = await everythingPushed(world);
  expect(pushed).toContain("Stop using [redacted]");
  expect(pushed).not.toContain(titled);
  const seen = [pushed, worker.prompt, ...comments, ...world.logs].join("");
  for (const secret of [logged, named, linked]) expect(seen).not.toContain(secret);
  worker.does({ ...GOOD_WORK, shell: "rm debug.log link COUNTERSIGN_*" });
  await passesAudit(world, issue);
});

test.each(["wait", "highlight"])(
  "with approval: %s, a throwaway key waits for a person, is never quoted, and is delivered whole",
  async (approval) => {
    const world = await startWorld({
      repo: { approval, checks: { test: `tail -n +2 ${KEY_FILE} || true` } },
    });
    const [key, other] = [newKey(), newKey()];
    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does({ ...withKey(key), say: `It starts ${linesOf(key)[0]}.` });
    const report = await issue.says("Work report");
    const auditor = await world.auditor();
    expect(auditor.prompt).toContain(
      `F1 (private_key): A private key is added to test data, at ${KEY_FILE}:1`,
    );
    auditor.passes();
    const request = await issue.says("Approval needed");
    expect(request).toContain(`+++ b/${KEY_FILE}`);
    const waiting = await issue.reaches("waiting");
    expect(await world.remote.branches()).toEqual(["main"]);
    await world.quiet();
    const kept = JSON.stringify((await world.api(`/dispatches/${waiting.id}/audits`)).body);
    expect(kept).toContain("+[redacted]");
    const shown = [report, auditor.prompt, request, kept, JSON.stringify([waiting, world.slack.messages()])];
    for (const line of linesOf(key)) expect([...shown, ...world.logs].join("")).not.toContain(line);

    await issue.comment("@acme-bot approve");
    expect(await issue.says("Audit passed")).toContain("Approved by a person");
    const done = await issue.reaches("done");
    expect(await world.remote.git("show", `${done.branch}:${KEY_FILE}`)).toBe(key.trim());

    await issue.comment("@acme-bot make a new key");
    (await world.worker()).does(withKey(other));
    await issue.says("Work report");
    (await world.auditor()).passes();
    await issue.says("Approval needed");
    await issue.reaches("waiting");
    expect(await world.remote.git("rev-parse", done.branch!)).toBe(done.commit);
  },
);

test("the service's own key is not pushed even from test data, and nobody is asked to approve it", async () => {
  const own = newKey();
  const world = await startWorld({ repo: { setupEnv: { SIGNING_KEY: own } } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(withKey(own));
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain(`${KEY_FILE}:1 adds a secret`);
  const worker = await world.worker();
  for (const line of linesOf(own)) expect(await everythingPushed(world)).not.toContain(line);
  worker.does({ shell: `rm ${KEY_FILE}` });
  await passesAudit(world, issue);
});

test("publish takes no key to a branch that nobody has approved", async () => {
  const world = await startWorld({
    repo: { checks: { test: `test ! -e ${KEY_FILE}` } },
    limits: { reworks: 0 },
  });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(withKey(newKey()));
  await issue.says("Work report");
  await issue.says("Stuck");
  await issue.reaches("stuck");
  await issue.comment("/countersign publish");
  expect(await issue.says("Answer")).toContain(`a private key that nobody has approved, in ${KEY_FILE}`);
  expect(await world.remote.branches()).toEqual(["main"]);
});

test("publish takes work whose key has been approved", async () => {
  const world = await startWorld({ limits: { reworks: 0 } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(withKey(newKey()));
  await issue.says("Work report");
  (await world.auditor()).passes();
  await issue.says("Approval needed");
  await issue.reaches("waiting");
  await issue.comment("@acme-bot approve");
  await issue.says("Audit passed");
  await issue.reaches("done");

  await issue.comment("@acme-bot say goodbye instead");
  (await world.worker()).does({ files: { "greeting.txt": "goodbye\n" } });
  await issue.says("Work report");
  await issue.says("Stuck");
  await issue.reaches("stuck");
  await issue.comment("/countersign publish");
  expect(await issue.says("Answer")).toContain("The work is published");
});
