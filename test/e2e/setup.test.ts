import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Diagnosis } from "../../src/common/diagnosis.js";
import { LiveConfig } from "../../src/config/live.js";
import { createLog } from "../../src/service/log.js";
import { startService } from "../../src/service/service.js";
import { createProject, submit } from "../cli/setup/fixture.js";
import { startPagerDuty } from "../stand-ins/chat/index.js";
import { createRemote } from "../stand-ins/git-remote.js";
import { startGitHub } from "../stand-ins/github/index.js";
import { workerAndExaminer } from "./support/exams.js";
import { startPuppets } from "./support/puppets.js";
import { EMPTY, FIX_WITH_TEST, NODE_TEST, SHOP, testsOf } from "./support/shop.js";
import { until } from "./support/until.js";
import { startWorld } from "./support/world.js";

test("a new user goes from init through doctor to an audited pull request", async () => {
  const files = { ...SHOP, "package.json": JSON.stringify({ scripts: { test: "node --test" } }) };
  const project = await createProject(files);
  const remote = await createRemote(join(project.dir, "remote.git"), files);
  const github = await startGitHub({ repos: { "acme/api": remote.path }, auth: "app" });
  const puppets = await startPuppets();
  for (const part of [github, puppets]) onTestFinished(() => part.stop());
  const agent = await project.install(
    "agent",
    `exec ${puppets.command.map((word) => `'${word}'`).join(" ")}`,
  );

  const running = project.cli(
    ..."init --github app --no-workflows --public-url https://bot.acme.example --sandbox off --port 0".split(
      " ",
    ),
    "--github-api",
    github.url,
    "--assignee",
    github.botName,
    "--worker",
    agent,
  );
  const link = await project.link();
  expect((await fetch(new URL("/", link))).status).toBe(404);
  const back = await submit(await (await fetch(link)).text());
  expect((await fetch(back.replace("state=", "state=stale"), { redirect: "manual" })).status).toBe(400);
  const installation = `${github.url}/apps/acme-app/installations/new`;
  expect((await fetch(back, { redirect: "manual" })).headers.get("location")).toBe(installation);
  const { code, stdout } = await running;
  expect(code).toBe(0);
  expect(stdout).toContain(`Install the App on acme/api: ${installation}`);
  for (const secret of ["PRIVATE KEY", github.config.webhookSecret]) expect(stdout).not.toContain(secret);
  expect(github.app).toMatchObject({ owner: "acme", webhookUrl: "https://bot.acme.example/webhooks/github" });
  expect(github.app.events).toHaveLength(9);
  expect(github.app.permissions).toEqual({
    contents: "write",
    issues: "write",
    pull_requests: "write",
    statuses: "write",
    metadata: "read",
    checks: "read",
    actions: "read",
    merge_queues: "read",
  });

  const early = await project.cli("doctor");
  expect(early.code).toBe(1);
  expect(early.stdout).toMatch(new RegExp(`not installed on it.\n +Fix: Install it at ${installation}`));
  expect(early.stdout).toContain("None has been accepted yet.");
  github.app.installed = true;

  const config = await project.config();
  const log = createLog(config, "silent", process.stderr);
  const service = await startService(new LiveConfig(config), {
    role: "all",
    environment: project.environment,
    log,
  });
  onTestFinished(() => service.stop());
  github.deliverTo(service.url);
  const issue = await github.openIssue({ title: "An empty cart totals zero" });

  const healthy = await project.cli("doctor");
  expect(healthy.code, healthy.stdout).toBe(0);
  for (const line of [
    "The last came at",
    `assigned to ${github.botName}`,
    "accepts a dry run",
    "passes on main, with 2 tests",
  ])
    expect(healthy.stdout).toContain(line);
  expect(existsSync(join(config.dataDir, "mirrors"))).toBe(false);
  expect(await remote.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");

  await issue.assign();
  const { worker, examiner } = await workerAndExaminer({ agent: () => puppets.next() });
  examiner.does({ files: { "test/no-prices.test.mjs": testsOf(EMPTY) } });
  worker.does({ files: FIX_WITH_TEST, say: "An empty cart now totals zero." });
  (await puppets.next("auditor")).passes();
  await until("the verdict", () => issue.comments().some(({ body }) => /^#+ Audit passed/m.test(body)));
  await until("the pull request", () => github.pullRequests().length);
  expect(github.pullRequests()).toMatchObject([{ title: "An empty cart totals zero", draft: false }]);
});

test("doctor finds many faults at once, gives each its fix, and changes nothing", async () => {
  const world = await startWorld({
    github: { auth: "app" },
    linear: { auth: "oauth" },
    files: { ...SHOP, "test/empty.test.mjs": testsOf(EMPTY) },
  });
  const { github, linear, settings } = world;
  const pagerDuty = await startPagerDuty();
  onTestFinished(() => pagerDuty.stop());
  const project = await createProject();
  const replaying = (name: string) =>
    project.install(
      name,
      `[ "$1" = --version ] && echo 9.9.9 || cat '${join(import.meta.dirname, `../agents/recorded/${name}.jsonl`)}'`,
    );

  await (await github.openIssue({ title: "Not yours to give" })).label("countersign", "outsider");
  await world.quiet();
  await fetch(`${world.url()}/webhooks/linear`, { method: "POST", body: "{}" });
  await world.store.config("SET", "maxmemory-policy", "allkeys-lru");
  github.app.permissions = {
    metadata: "read",
    contents: "read",
    issues: "write",
    pull_requests: "write",
    actions: "read",
  };
  world.slack.failNext({ status: 404 });
  await world.configure({
    github: { ...settings.github, assignee: "outsider" },
    repos: {
      "acme/api": {
        linear: { teams: ["eng", "NOPE"] },
        env: { DEPLOY_TOKEN: "a-secret-value" },
        checks: {
          lint: "echo $DEPLOY_TOKEN is wrong; exit 3",
          test: { run: NODE_TEST, junit: "report.xml" },
          web: { run: "true", junit: "missing.xml", paths: "web/**" },
        },
      },
      "acme/web": { base: "trunk" },
    },
    agents: {
      good: { kind: "claude", command: [await replaying("report")] },
      locked: { kind: "claude", command: [await replaying("wrong-key")] },
      gone: { kind: "command", command: ["./gone.sh"] },
    },
    worker: ["good", "locked"],
    auditor: "gone",
    notify: [...settings.notify, pagerDuty.config],
  });

  const [seen, linearSeen] = [github.requests().length, linear.requestLog().length];
  const { code, stdout, stderr } = await world.cli("doctor", "--json", "--ping");
  const checks: Diagnosis[] = JSON.parse(stdout).checks;
  const lines = (wanted: string) =>
    checks
      .filter(({ status }) => status === wanted)
      .map(({ subject, detail, fix }) => `${subject}: ${detail} => ${fix}`);
  const onGitHub = [
    /lacks Contents \(read and write\).*accept the change/,
    /lacks Commit statuses/,
    /cannot be assigned to outsider.*collaborator/,
  ];
  expect(lines("fail")).toEqual(
    [
      /^Redis: .*allkeys-lru.*=> Set it to noeviction/,
      /^Linear webhooks: .*bad signature.*=> Make linear.webhookSecret/,
      /^acme\/api on Linear: .*no team NOPE/,
      ...onGitHub,
      ...onGitHub,
      /^Agent locked: .*=> Put a key that works/s,
      /^Agent gone: .*not an executable file/,
      /^acme\/api push: .*403.*=> Give the bot write access/s,
      /^acme\/api checks: lint exited with code 3.*\[redacted\] is wrong/s,
      /^acme\/api checks: test fails on main.*is zero when empty/s,
      /^acme\/api checks: web has no usable report.*checks.web.junit/,
      /^acme\/web fetch: .*no branch "trunk".*=> Correct its `base`/,
      /^Ping 1 \(slack\): .*404.*=> Check its `url`/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(lines("warn").join("\n")).toMatch(
    /lacks Checks.*does not subscribe to: Pull requests.*Sandbox: It is off/s,
  );
  expect(lines("ok").join("\n")).toMatch(
    /acme\/api#1 .*outsider.*delegated to it.*team eng.*Agent good: It answered/s,
  );
  expect([code, stderr]).toEqual([1, expect.stringContaining("17 failed")]);
  expect(pagerDuty.alerts()).toMatchObject([{ status: "resolved" }]);

  const writes = github
    .requests()
    .slice(seen)
    .filter(
      ({ method, operation }) => method !== "GET" && !["create-token", "read-protection"].includes(operation),
    );
  expect(writes).toEqual([]);
  expect(
    linear
      .requestLog()
      .slice(linearSeen)
      .map(({ name }) => name),
  ).toEqual(["viewer", "teams", "teams"]);
  expect(await world.remote.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});
