import { expect, test } from "vitest";
import { runCli } from "../../src/cli/program.js";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld, type World } from "./support/world.js";

/** `logs -f`, whose output can be read while it runs. */
function follow(world: World, ...args: string[]) {
  const written: string[] = [];
  const stream = { write: (text: string) => written.push(text) };
  const terminal = {
    cwd: world.dir,
    environment: { PATH: process.env.PATH },
    stdout: stream,
    stderr: { write: () => true },
  };
  const code = runCli(["logs", "-f", ...args, "--config", world.configFile], terminal);
  return { code, output: () => written.join("") };
}

test("what agents print can be followed, read and paged, without its secrets", async () => {
  const world = await startWorld();
  const secret = world.settings.server.token;
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  const live = follow(world, issue.identifier, "--json");
  await until("the start to be shown", () => live.output().includes('"start"'));

  const complain = `Reading the code\nThe token is ${secret}\n\u001b[2JClear\u0007\u0090\u202e it\n`;
  worker.does({ ...GOOD_WORK, complain });
  await until("the lines to be shown", () => live.output().includes("Clear"));
  const { id } = await passesAudit(world, issue);
  expect(await live.code).toBe(0);

  const { stdout } = await world.cli("logs", issue.identifier);
  expect(stdout).toMatch(/^\d\d:\d\d:\d\d worker\/puppet started attempt 1 /);
  for (const line of ["Reading the code", "The token is [redacted]", "Clear it", GOOD_WORK.say]) {
    expect(stdout).toContain(` worker/puppet | ${line}\n`);
  }
  expect(stdout).toMatch(/auditor\/puppet ended: .*\n$/);
  expect(live.output()).not.toMatch(/[\u0090\u202e]/);
  expect(JSON.stringify(await world.store.xrange(`cs:transcript:${id}`, "-", "+"))).not.toContain(secret);

  const { items } = JSON.parse((await world.cli("logs", issue.identifier, "--json")).stdout);
  expect(
    live
      .output()
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(items);

  const page = async (query: string) => (await world.api(`/dispatches/${id}/logs?${query}`)).body;
  const first = await page("cursor=&limit=2");
  const rest = await page(`cursor=${first.next}`);
  expect([first.items, rest.items]).toEqual([items.slice(0, 2), items.slice(2)]);
  expect(await page(`cursor=${rest.next}`)).toEqual({ items: [], next: rest.next });
  for (const query of ["cursor=$", "limit=0", "limit=201"]) {
    expect(await world.api(`/dispatches/${id}/logs?${query}`)).toMatchObject({ status: 400 });
  }
  expect(await world.api("/dispatches/nothing/logs")).toMatchObject({ status: 404 });
  expect((await world.cli("logs", "ENG-404")).code).toBe(1);
});
