import { expect, test } from "vitest";
import { GOOD_WORK, ISSUE, passesAudit, startWorld } from "./support/world.js";

test("the API and the command line list and show dispatches", async () => {
  const world = await startWorld();
  const passed = await world.open();
  await passed.assign();
  (await world.worker()).does(GOOD_WORK);
  const done = await passesAudit(world, passed);
  const lost = world.follow(
    await world.linear.openIssue({ title: "Clear\u001b[2J it", team: "OPS", assigned: true }),
  );
  await lost.says("Stuck");
  await lost.reaches("stuck");

  const issuesIn = async (query: string) =>
    (await world.api(`/dispatches?${query}`)).body.items.map(({ issue }) => issue);
  expect(await issuesIn("state=&issue=&limit=&cursor=")).toEqual(["OPS-1", "acme/api#1"]);
  expect(await issuesIn("state=done")).toEqual(["acme/api#1"]);
  expect(await issuesIn("issue=ops-1")).toEqual(["OPS-1"]);
  const { next } = (await world.api("/dispatches?limit=1")).body;
  expect((await world.api(`/dispatches?limit=1&cursor=${next}`)).body).toMatchObject({
    items: [{ id: done.id }],
    next: null,
  });
  for (const query of ["limit=201", "state=finished", "cursor=x"]) {
    expect(await world.api(`/dispatches?${query}`)).toMatchObject({ status: 400 });
  }
  expect(await world.api("/dispatches/nothing")).toMatchObject({ status: 404 });
  expect(await world.api(`/dispatches/${done.id}/commands`, { command: "dance" })).toMatchObject({
    status: 400,
  });

  const listed = (await world.cli("list")).stdout;
  expect(listed).toMatch(/OPS-1 +stuck \(no_repo\).*\nacme\/api#1 +done +1\/3/);
  expect(listed).not.toContain("\u001b");
  expect(JSON.parse((await world.cli("list", "--json", "--state", "done")).stdout).items).toMatchObject([
    { title: ISSUE.title },
  ]);
  expect((await world.cli("show", "ACME/api#1")).stdout).toContain(done.pullRequest);
  expect(JSON.parse((await world.cli("show", "acme/api#1", "--json")).stdout).history).toEqual(done.history);
  expect((await world.cli("list", "--ignored")).stdout).toContain("does not mention the bot");
  expect((await world.cli("show", "ENG-404")).code).toBe(1);
  expect((await world.cli("list", "--state", "finished")).code).toBe(2);

  const changes = world.logs.map((line) => JSON.parse(line)).filter(({ msg }) => msg === "dispatch changed");
  expect(new Set(changes.map(({ issue }) => issue))).toEqual(new Set(["acme/api#1", "OPS-1"]));
});

test("the API needs its token, which is generated when the config names none", async () => {
  const world = await startWorld({ config: { server: { port: 0 } } });
  const statusWith = async (token?: string) =>
    (
      await fetch(`${world.url()}/api/v1/dispatches`, {
        headers: token ? { authorization: `Bearer ${token}` } : {},
      })
    ).status;
  expect(await statusWith()).toBe(401);
  expect(await statusWith("a guess")).toBe(401);
  expect(await statusWith((await world.cli("token")).stdout.trim())).toBe(200);
});
