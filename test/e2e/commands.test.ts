import { describe, expect, test } from "vitest";
import { GOOD_WORK, passesAudit, startWorld, TRACKERS } from "./support/world.js";

describe.each(TRACKERS)("on %s", (tracker) => {
  test("stop and retry work as comments, in the API and on the command line", async () => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    await issue.assign();
    let worker = await world.worker();
    const { id } = await issue.is("working");
    const doors = [
      (verb: string) => issue.comment(verb === "stop" ? "@acme-bot stop" : "/countersign retry"),
      async (command: string) =>
        expect((await world.api(`/dispatches/${id}/commands`, { command })).status).toBe(200),
      async (verb: string) => expect((await world.cli(verb, issue.identifier)).code).toBe(0),
    ];

    for (const command of doors) {
      await command("stop");
      await worker.isKilled();
      expect(await issue.reaches("cancelled")).toMatchObject({ reason: "stopped" });
      await command("retry");
      worker = await world.worker();
    }
    worker.does(GOOD_WORK);
    expect(await passesAudit(world, issue)).toMatchObject({ round: 4 });
  });

  test("a command that does not apply is answered, and an outsider's changes nothing", async () => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    await issue.comment("/countersign stop");
    expect(await issue.says("Answer")).toContain("nothing to stop");
    await issue.assign();
    const worker = await world.worker();
    await issue.comment("/countersign retry");
    expect(await issue.says("Answer")).toContain("nothing to retry");
    await issue.comment("/countersign dance");
    expect(await issue.says("Answer")).toContain("retry, stop");
    await issue.comment("/countersign stop", "outsider");
    expect(await world.ignored(issue)).toContain("not_authorised");

    const { id } = await issue.is("working");
    expect(await world.api(`/dispatches/${id}/commands`, { command: "retry" })).toMatchObject({
      status: 409,
    });
    expect(await world.cli("retry", issue.identifier)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("nothing to retry"),
    });
    worker.does(GOOD_WORK);
    await passesAudit(world, issue);
  });

  test("a question waits for its answer, and a reply during a run reaches the worker before the audit", async () => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does({ say: '{ "status": "question", "text": "Friend or pal?" }' });
    expect(await issue.says("Question")).toContain("Friend or pal?");
    expect(await issue.reaches("waiting")).toMatchObject({ reason: "question" });

    await issue.comment("Friend, please.");
    await issue.is("working");
    const resumed = await world.worker();
    expect(resumed.prompt).toMatch(/Friend, please\.[\s\S]*Friend or pal\?/);
    await issue.comment("And keep it to one line.");
    await issue.comment("@acme-bot stop using capitals");
    await world.quiet();
    resumed.does({ files: { "greeting.txt": "hello, Friend\n" } });

    const last = await world.worker();
    expect(last.prompt).toContain("stop using capitals");
    expect(last.prompt).toContain("And keep it to one line.");
    last.does(GOOD_WORK);
    expect(await passesAudit(world, issue)).toMatchObject({ round: 1, attempt: 1 });
  });
});

test("a reply that only asks gets an answer and no commit, and thanks on a closed issue undo nothing", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  const done = await passesAudit(world, issue);

  await issue.comment("@acme-bot why friend?");
  (await world.worker()).does({
    files: { "stray.txt": "" },
    say: '{ "status": "answer", "text": "It is warm." }',
  });
  expect(await issue.says("Answer")).toContain("It is warm.");
  expect(await issue.reaches("done")).toMatchObject({ round: 1, commit: done.commit, checkpoint: null });

  await issue.close();
  await issue.comment("@acme-bot thanks");
  await world.quiet();
  expect(await issue.reaches("done")).toMatchObject({ round: 1 });
  expect(await world.remote.git("rev-parse", done.branch!)).toBe(done.commit);
});
