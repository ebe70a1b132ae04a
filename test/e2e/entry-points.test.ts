import { expect, test } from "vitest";
import { startWorld } from "./support/world.js";

test("what an operator says is about what they saw, is acted on once, and reaches the issue", async () => {
  const world = await startWorld({ repo: { protect: ["migrations/**"] } });
  const { token } = world.settings.server;
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ say: '{ "status": "question", "text": "Friend or pal?" }' });
  await issue.says("Question");
  const asking = await issue.reaches("waiting");

  async function command(body: object, key?: string) {
    const response = await fetch(`${world.url()}/api/v1/dispatches/${asking.id}/commands`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        ...(key && { "idempotency-key": key }),
      },
      body: JSON.stringify(body),
    });
    return response.status;
  }
  async function migrates(sql: string) {
    const worker = await world.worker();
    worker.does({ files: { "migrations/1.sql": sql } });
    await issue.says("Work report");
    (await world.auditor()).passes();
    await issue.says("Approval needed");
    return { ...(await issue.reaches("waiting")), prompt: worker.prompt };
  }

  const answer = { command: "reply", text: `Friend, says @maintainer. ${token}` };
  expect([await command(answer, "one"), await command(answer, "one")]).toEqual([200, 200]);
  const posted = await issue.says("Reply");
  expect(posted).toMatch(/The operator, through the API, answered the question:\s+> Friend, says/);
  expect(posted).not.toMatch(new RegExp(`${token}| @maintainer`));
  const first = await migrates("add column;\n");
  expect(first.prompt.match(/Friend, says/g)).toHaveLength(1);

  // A second answer to the question must not turn down a change that its writer has not seen.
  expect(await command({ command: "reply", text: "Pal.", waitingSince: asking.waitingSince })).toBe(409);
  expect((await world.cli("reply", issue.identifier, "Drop it too.")).code).toBe(0);
  expect(await issue.says("Turned down")).toContain(
    `on the command line, turned down the change at \`${first.commit!.slice(0, 10)}\``,
  );
  const second = await migrates("add column;\ndrop column;\n");

  const stale = { command: "approve", commit: first.commit };
  expect([await command(stale, "two"), await command(stale, "two")]).toEqual([409, 409]);
  expect(await command({ command: "approve", commit: "main" })).toBe(400);
  expect(await world.cli("approve", issue.identifier, "--commit", first.commit!.slice(0, 7))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`is at ${second.commit!.slice(0, 10)} now`),
  });
  expect(await command({ command: "reply", text: "/countersign approve", commit: second.commit })).toBe(200);
  expect(await issue.says("Approved")).toContain(second.commit!.slice(0, 10));
  await issue.says("Audit passed");
  expect(await issue.reaches("done")).toMatchObject({ commit: second.commit, round: 2 });

  const { items } = (await world.api(`/dispatches/${asking.id}/conversation`)).body;
  expect(items.filter(({ text }) => /Friend, says|Pal\.|Drop it/.test(text))).toMatchObject([
    { author: "the operator" },
    { author: "the operator", text: "Drop it too." },
  ]);
  expect(items.filter((item) => item.command === "approve")).toHaveLength(1);
});
