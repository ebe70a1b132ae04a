import { expect, test } from "vitest";
import { GOOD_WORK, ISSUE, passesAudit, startWorld } from "./support/world.js";

const SEALED = { sandbox: "auto" };
const rows = (count: number) => `test "$(psql "$DATABASE_URL" -Atc 'select count(*) from notes')" = ${count}`;
const INSERT = `psql -c "insert into notes values ('hello')"`;

test("two dispatches at once each have a Postgres of their own, from the setup to the checks", async () => {
  const repo = {
    services: { db: "postgres" },
    setup: "psql -c 'create table notes (body text)'",
    checks: { write: `${rows(0)} && ${INSERT}`, read: { run: rows(1), network: false } },
  };
  const world = await startWorld({ config: SEALED, repo });
  const issues = [await world.open(), await world.open({ ...ISSUE, title: "Greet people again" })];
  for (const issue of issues) await issue.assign();
  const workers = [await world.worker(), await world.worker()];
  for (const worker of workers) {
    expect(worker.prompt).toContain("- db: postgres on 127.0.0.1:5432. See DATABASE_URL");
    worker.does({ ...GOOD_WORK, shell: `${INSERT} && ${rows(1)}` });
  }
  for (const issue of issues) await issue.says("Work report");
  for (const _ of issues) (await world.auditor()).passes();
  for (const issue of issues) {
    await issue.says("Audit passed");
    await issue.reaches("done");
  }
  const { checks } = JSON.parse((await world.cli("doctor", "--quick", "--json")).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ subject: "acme/api service db", status: "ok" }));
});

const MAIL = { services: { mail: { run: "sh mail.sh", ready: "test -e ~/up" } } };
const [WORKING, BROKEN] = ["touch ~/up; sleep 600\n", "echo out of stamps; exit 3\n"];

test("a service that fails on the base makes the dispatch wait, with its log, and no worker runs", async () => {
  const world = await startWorld({ config: SEALED, repo: MAIL, files: { "mail.sh": BROKEN } });
  const issue = await world.open();
  await issue.assign();
  const waiting = await issue.reaches("waiting");
  expect(waiting).toMatchObject({ reason: "base_broken", detail: expect.stringContaining("`service mail`") });
  expect(waiting.status).toContain("out of stamps");
});

test("a change that breaks a service fails its audit, and the worker gets the log", async () => {
  const world = await startWorld({ config: SEALED, repo: MAIL, files: { "mail.sh": WORKING } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { "mail.sh": BROKEN } });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain("service mail");
  const again = await world.worker();
  expect(again.prompt).toContain("out of stamps");
  again.does({ ...GOOD_WORK, files: { ...GOOD_WORK.files, "mail.sh": WORKING } });
  await passesAudit(world, issue);
});
