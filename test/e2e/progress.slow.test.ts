import { chmod, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { runCli } from "../../src/cli/program.js";
import { createProject } from "../cli/setup/fixture.js";
import { writeFiles } from "../stand-ins/git-remote.js";
import { createGates } from "./support/gates.js";
import { FIX_WITH_TEST, NODE_TEST, SHOP } from "./support/shop.js";
import { until } from "./support/until.js";
import { GOOD_WORK, startWorld, TRACKERS } from "./support/world.js";

const ERASE = "\r\u001b[K";
const APPROVES = `echo '{"auditId":"'$COUNTERSIGN_AUDIT_ID'","pass":true,"gaps":[],"criteria":[{"criterion":"Works","status":"met","evidence":["greeting.txt"]}]}'`;

function startCli(cwd: string, args: string[], isTTY = false) {
  const output = { stdout: "", stderr: "" };
  const result = runCli(args, {
    cwd,
    environment: { PATH: process.env.PATH, HOME: join(cwd, "..") },
    stdin: new PassThrough(),
    stdout: { write: (text: string) => (output.stdout += text) },
    stderr: { write: (text: string) => (output.stderr += text), isTTY, columns: 60 },
  }).then((code) => ({ code, ...output }));
  return { result, shows: (text: string) => until(text, () => output.stderr.includes(text)) };
}

/** A clone with `main`, and a branch `work` that fixes the shop. Its agent waits at the gate of its role. */
async function shop(repo: (gates: Awaited<ReturnType<typeof createGates>>) => object) {
  const gates = await createGates();
  const project = await createProject(SHOP);
  await chmod(project.dir, 0o755);
  const commit = async () => {
    await project.git("add", "--all");
    await project.git("commit", "--quiet", "--message", "A change");
  };
  await project.git("switch", "--quiet", "--create", "main");
  await commit();
  await project.git("switch", "--quiet", "--create", "work");
  await writeFiles(project.cwd, FIX_WITH_TEST);
  await commit();
  await project.git("switch", "--quiet", "main");
  const agent = await project.install(
    "agent",
    `case "$(cat)" in *Welsh*) ;; *"some language"*) echo '{"status":"question","text":"Which?"}'; exit ;; esac
    ${gates.wait("$COUNTERSIGN_ROLE")}
    if [ $COUNTERSIGN_ROLE = auditor ]; then ${APPROVES}; else echo hi > greeting.txt; echo Done.; fi`,
  );
  const config = {
    repos: { "acme/api": repo(gates) },
    agents: { mine: { kind: "command", command: [agent] } },
    sandbox: "off",
  };
  await writeFile(join(project.cwd, "countersign.yaml"), stringify(config));
  await writeFile(join(project.cwd, "task.md"), "An empty cart should total zero.\n");
  return { gates, cwd: project.cwd };
}

test.each(TRACKERS)("on %s, the status, the API and the logs name what is running", async (tracker) => {
  const gates = await createGates();
  const world = await startWorld({
    tracker,
    repo: { setup: gates.wait("setup"), checks: { unit: gates.wait("check") } },
    limits: { progress: "500ms" },
  });
  const issue = await world.open();
  const statusShows = (state: "working" | "auditing", label: string) =>
    until(label, async () =>
      new RegExp(`In progress at \\d\\d:\\d\\d UTC: ${label} \\(\\d+s\\)`).test(
        (await issue.reaches(state)).status,
      ),
    );
  await issue.assign();
  await statusShows("working", "the setup");
  const live = startCli(world.dir, ["logs", "-f", issue.identifier, "--json", "--config", world.configFile]);
  await live.shows("In progress: the setup (");
  await gates.open("setup");

  const worker = await world.worker();
  await statusShows("working", "the worker");
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  await statusShows("auditing", "check unit on the change");
  expect((await issue.is("auditing")).running).toEqual([
    { label: "check unit on the change", since: expect.stringMatching(/Z$/) },
  ]);
  expect((await world.cli("show", issue.identifier)).stdout).toMatch(
    /In progress +check unit on the change \(/,
  );
  expect(await world.cli("logs", issue.identifier)).toMatchObject({
    stdout: expect.stringMatching(
      /Started: the setup\n.* Ended after \d+s: the setup\n[^]*Started: check unit on/,
    ),
    stderr: expect.stringMatching(/^In progress: check unit on the change \(\d+s\)\n$/),
  });
  await gates.open("check");

  const auditor = await world.auditor();
  await statusShows("auditing", "the auditor");
  auditor.passes();
  await issue.says("Audit passed");
  expect(await issue.reaches("done")).toMatchObject({
    running: [],
    status: expect.not.stringContaining("In progress"),
  });
  const lines = (await live.result).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).text)).toContain("Started: check unit on the change");
});

test("an audit says that it waits for a check slot, and goes on when its progress cannot be stored", async () => {
  const gates = await createGates();
  const world = await startWorld({ repo: { checks: { unit: gates.wait("check") } }, limits: { checks: 1 } });
  const issues = [await world.open(), await world.open({ title: "Another" })];
  for (const [index, label] of ["check unit on the change", "waiting for a check slot"].entries()) {
    const issue = issues[index]!;
    await issue.assign();
    const worker = await world.worker();
    await world.store.set(`cs:transcript:${(await issue.reaches("working")).id}`, "not a stream");
    worker.does(GOOD_WORK);
    await issue.says("Work report");
    await until(label, async () => (await issue.reaches("auditing")).running[0]?.label === label);
    // The interval of `limits.progress` has not passed.
    expect((await issue.reaches("auditing")).status).not.toContain("In progress");
  }
  await gates.open("check");
  for (const _ of issues) (await world.auditor()).passes();
  for (const issue of issues) await issue.says("Audit passed");
  for (const issue of issues) await issue.reaches("done");
  expect(world.logs.join("")).toContain("progress was not added to the transcript");
});

test("`audit` names each tree in plain lines on a pipe, and keeps stdout for its JSON", async () => {
  const { gates, cwd } = await shop(({ dir, wait }) => ({
    checks: {
      test: {
        run: `echo >> ${dir}/runs; n=$(grep -c "" ${dir}/runs); ${wait("$n")}; ${NODE_TEST}`,
        junit: "report.xml",
      },
    },
  }));
  const audit = startCli(cwd, ["audit", "work", "--task", "task.md", "--json"]);
  for (const [index, tree] of [
    "the change",
    "the base",
    "the new code with the old tests",
    "the old code with the new tests",
  ].entries()) {
    await audit.shows(`In progress: check test on ${tree} (`);
    await gates.open(String(index + 1));
  }
  for (let run = 5; run < 10; run += 1) await gates.open(String(run));
  await audit.shows("In progress: the auditor (");
  await gates.open("auditor");
  const { stdout, stderr } = await audit.result;
  expect(JSON.parse(stdout)).toMatchObject({ outcome: "passed" });
  expect(stderr).toMatch(/^(In progress: [ -~]+\n)+$/);
});

test("`run` ticks in one line that fits the terminal, and erases it before anything else", async () => {
  const name = "with-a-name-too-long-for-the-terminal";
  const { gates, cwd } = await shop(({ wait }) => ({ checks: { [name]: wait("check") } }));
  await gates.open("auditor");
  const run = startCli(cwd, ["run", "Say hi", "--json"], true);
  await run.shows(`${ERASE}In progress: the worker (`);
  await gates.open("worker");
  await run.shows(`${ERASE}In progress: check with-a-name`);
  await gates.open("check");
  const { stdout, stderr } = await run.result;
  expect(JSON.parse(stdout)).toMatchObject({ state: "done" });
  const ticks = stderr.split(ERASE).filter((part) => part.includes("In progress"));
  for (const tick of ticks) expect(tick).toMatch(/^(?=.{1,59}$)In progress: .+ \([\dms ]+\)$/);
  expect(stderr).not.toContain("Started:");
});

test("`resume` shows progress too", async () => {
  const { gates, cwd } = await shop(() => ({ checks: { unit: "true" } }));
  await gates.open("auditor");
  const { issue } = JSON.parse(
    (await startCli(cwd, ["run", "Greet in some language", "--json"]).result).stdout,
  );
  expect(await startCli(cwd, ["reply", "--local", issue, "Welsh"]).result).toMatchObject({ code: 0 });
  const resume = startCli(cwd, ["resume"]);
  await resume.shows("\nIn progress: the worker (");
  await gates.open("worker");
  expect(await resume.result).toMatchObject({ code: 0 });
});

test("`doctor` names the repo and what it runs there", async () => {
  const gates = await createGates();
  const world = await startWorld({ idle: true, repo: { setup: gates.wait("setup") } });
  const doctor = startCli(world.dir, ["doctor", "--json", "--config", world.configFile]);
  await doctor.shows("In progress: acme/api: the setup on the base (");
  await gates.open("setup");
  expect(JSON.parse((await doctor.result).stdout).checks).toContainEqual(
    expect.objectContaining({ subject: "acme/api checks", status: "ok" }),
  );
});
