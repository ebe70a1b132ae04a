import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { execa } from "execa";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../src/cli/program.js";
import { LiveConfig } from "../../src/config/live.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { loadConfig } from "../../src/service/config.js";
import { startService } from "../../src/service/service.js";
import { httpServer } from "../sandbox/network/servers.js";
import { plainGit, writeFiles } from "../stand-ins/git-remote.js";
import { until } from "./support/until.js";

/** Asks if the task says to. On a slow task it saves a draft and hangs, unless it finds that draft. */
const AGENT = `#!/bin/sh
prompt=$(cat)
if [ "$COUNTERSIGN_ROLE" = auditor ]; then
  answers=$(echo "$COUNTERSIGN_FINDINGS" | sed -E 's/F[0-9]+/{"id":"&","justified":true}/g')
  echo '{"auditId":"'$COUNTERSIGN_AUDIT_ID'","pass":true,"gaps":[],"findings":['$answers'],"criteria":[{"criterion":"Greets","status":"met","evidence":["greeting.txt"]}]}'
  exit
fi
case "$prompt" in
  *Welsh*) echo shwmae > greeting.txt ;;
  *"some language"*) echo '{"status":"question","text":"Which language?"}'; exit ;;
  *slowly*) [ -f draft.txt ] || [ "$COUNTERSIGN_ROLE" = examiner ] || { echo draft > draft.txt; echo "saved a draft" >&2; exec sleep 100; }; echo hi > greeting.txt ;;
  *) echo hi > greeting.txt ;;
esac
echo "Changed the greeting."
`;

async function project() {
  const top = await mkdtemp(join(tmpdir(), "cs-run-"));
  onTestFinished(() => removeTree(top));
  await chmod(top, 0o755);
  const [dir, agent] = [join(top, "my shop"), join(top, "agent.sh")];
  await mkdir(dir);
  await writeFile(agent, AGENT, { mode: 0o755 });
  await plainGit(dir, "init", "--quiet", "--initial-branch=main");
  await writeFiles(dir, {
    "greeting.txt": "hello\n",
    "package.json": '{"scripts":{"test":"test -s greeting.txt"}}',
  });
  await plainGit(dir, "add", "--all");
  await plainGit(dir, "commit", "--quiet", "--message", "Start");
  const environment = { PATH: process.env.PATH, HOME: top };
  function start(args: string[], isTTY = false) {
    const output = { stdout: "", stderr: "" };
    const stream = (name: keyof typeof output) => ({ write: (text: string) => (output[name] += text) });
    const stdin = Object.assign(new PassThrough(), { isTTY });
    const terminal = { cwd: dir, environment, stdin, stdout: stream("stdout"), stderr: stream("stderr") };
    const result = runCli(args, terminal).then((code) => ({ code, ...output }));
    const shows = (text: string) => until(text, () => output.stderr.includes(text));
    return { stdin, result, shows };
  }
  return { top, dir, agent, environment, start, cli: (...args: string[]) => start(args).result };
}

test("run proposes checks, asks in the terminal, and leaves a branch and nothing else", async () => {
  const { top, dir, agent, start, cli } = await project();
  await writeFile(join(dir, "greeting.txt"), "uncommitted\n");
  await mkdir(join(dir, ".git/hooks"), { recursive: true });
  for (const hook of ["pre-receive", "post-receive", "reference-transaction"])
    await writeFile(join(dir, ".git/hooks", hook), `#!/bin/sh\ntouch ${top}/hooked\n`, { mode: 0o755 });
  const files = () =>
    Promise.all([".git/index", ".git/HEAD", "greeting.txt"].map((name) => readFile(join(dir, name))));
  const before = await files();

  const run = start(["run", "Greet in some language", "--agent", agent, "--json"], true);
  await run.shows(
    "uncommitted changes are not part of the work.\nCheck test: npm test\nNo JUnit report is known for test, so the audit cannot follow each test there.\nGo on?",
  );
  run.stdin.write("\n");
  await run.shows("Your answer:");
  expect(await cli("run", "Another", "--agent", agent)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another `countersign run` is at work"),
  });
  run.stdin.write("Welsh\n");
  const { code, stdout, stderr } = await run.result;
  expect(stderr).toMatch(
    /## Question\n\nThe work is waiting[\s\S]*countersign reply LOCAL-1[\s\S]*## Audit passed/,
  );
  expect(code).toBe(0);
  expect(await plainGit(dir, "show", `${JSON.parse(stdout).branch}:greeting.txt`)).toContain("shwmae");
  expect(await files()).toEqual(before);
  expect(existsSync(join(top, "hooked"))).toBe(false);
  expect((await cli("show", "LOCAL-1")).stdout).toMatch(/Which language\?[\s\S]*operator\n {2}Welsh/);
});

test("run installs, builds and tests as the repo's workflow does", async () => {
  const { dir, agent, cli } = await project();
  const scripts = { build: "cp greeting.txt built.txt", unit: "node --test greeting.test.js" };
  await writeFiles(dir, {
    ".gitignore": "node_modules\nbuilt.txt\n",
    ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
    ".github/workflows/ci.yml":
      "on: push\njobs: { test: { env: { WORD: h }, steps: [{ run: npm run build }, { run: npm run unit }] } }\n",
    "package.json": JSON.stringify({ scripts, dependencies: { reader: "file:reader" } }),
    "reader/package.json": '{"name":"reader","version":"1.0.0"}',
    "reader/index.js": "module.exports = (file) => require('fs').readFileSync(file, 'utf8');\n",
    "greeting.test.js":
      "require('node:test')('greets', () => require('assert').equal(require('reader')('built.txt')[0], process.env.WORD));\n",
  });
  await plainGit(dir, "add", "--all");
  await plainGit(dir, "commit", "--quiet", "--message", "Add CI");
  const { code, stderr } = await cli("run", "Greet briefly", "--agent", agent);
  expect(stderr).toContain("Install: npm install --no-package-lock\nSetup: npm run build\n");
  expect(stderr).toMatch(/Examiner: command\. It writes .* one more agent run/);
  expect(stderr).toContain("## Audit passed");
  expect(code).toBe(0);
});

test("Ctrl-C pauses with the files kept, and resume finishes", async () => {
  const { dir, agent, environment, cli } = await project();
  const main = join(import.meta.dirname, "../../src/cli/main.ts");
  const child = execa(
    process.execPath,
    ["--import", import.meta.resolve("tsx"), main, "run", "--agent", agent, "--check", "true"],
    {
      cwd: dir,
      env: {
        ...environment,
        XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(process.env.HOME!, ".cache"),
        COUNTERSIGN_CACHE: process.env.COUNTERSIGN_CACHE,
      },
      extendEnv: false,
      input: "Greet slowly",
      reject: false,
    },
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  let progress = "";
  child.stderr.on("data", (chunk) => (progress += chunk));
  await until("the draft", () => progress.includes("saved a draft"));
  child.kill("SIGINT");
  expect(await child).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("countersign resume LOCAL-1"),
  });

  expect((await cli("list")).stdout).toContain("waiting (paused)");
  const { code, stdout, stderr } = await cli("resume", "--json");
  expect(code, stderr).toBe(0);
  expect(await plainGit(dir, "show", `${JSON.parse(stdout).branch}:draft.txt`)).toContain("draft");
});

test("--each-line folds duplicates and keeps to its rate, with a config's agent, checks and workflow", async () => {
  const { dir, agent, start, cli } = await project();
  const settings = {
    github: { token: "${NOT_SET}" },
    repos: { "acme/shop": { checks: { stamped: "test -f stamp.txt" } } },
    limits: { evidence: "0s" },
    agents: { mine: { kind: "command", command: [agent] } },
    workflows: {
      stamp: {
        steps: [
          { name: "greet", role: "worker", prompt: "Greet." },
          { name: "stamp", run: "date > stamp.txt" },
        ],
      },
    },
    sandbox: "off",
  };
  await writeFile(join(dir, "countersign.yaml"), JSON.stringify(settings));
  const run = start(["run", "--each-line", "Fix it", "--workflow", "stamp", "--per-hour", "2"]);
  run.stdin.end("10:01 order 7 failed\n10:02 order 88 failed\n\n/countersign stop ```\nthird kind\n");
  const { code, stderr } = await run.result;
  expect(stderr).toContain("2 dispatched, 1 folded as duplicates, 1 dropped");
  expect(code, stderr).toBe(0);
  const { conversation, plan } = JSON.parse((await cli("show", "LOCAL-2", "--json", "--local")).stdout);
  expect(plan.workflow).toBe("stamp");
  expect(conversation.description).toContain("````\n/countersign stop ```\n````");

  await writeFile(join(dir, "countersign.yaml"), "agents: [");
  expect(await cli("list", "--local")).toMatchObject({ code: 0, stdout: expect.stringContaining("LOCAL-2") });
});

test("the API files a task once for each key, and a reply reopens a closed issue", async () => {
  const { top, dir, agent, environment } = await project();
  const file = join(top, "countersign.yaml");
  const settings = {
    server: { port: 0, token: "a-token-for-this-test" },
    repos: { shop: { url: dir } },
    agents: { mine: { kind: "command", command: [agent] } },
    sandbox: "off",
  };
  await writeFile(file, JSON.stringify(settings));
  const service = await startService(new LiveConfig(await loadConfig(file, {})), {
    role: "all",
    environment,
    log: pino({ level: "silent" }),
  });
  onTestFinished(() => service.stop());
  async function api(path: string, body?: object, key = "one") {
    const headers = {
      authorization: `Bearer ${settings.server.token}`,
      "content-type": "application/json",
      "idempotency-key": key,
    };
    const response = await fetch(`${service.url}/api/v1/dispatches${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    return { status: response.status, ...JSON.parse(await response.text()) };
  }
  const reaches = (state: string) => until(state, async () => (await api("/local-1")).state === state);

  const task = { task: "Greet in some language", repo: "shop", labels: ["small"] };
  expect(await api("", task)).toMatchObject({ status: 201, issue: "LOCAL-1" });
  expect(await api("", task)).toMatchObject({ status: 200, issue: "LOCAL-1" });
  expect(await api("", { ...task, labels: [] })).toMatchObject({ status: 409 });
  for (const bad of [{ task: " " }, { task: "x".repeat(65_537) }, { repo: "other" }])
    expect(await api("", { ...task, ...bad }, "two")).toMatchObject({ status: 400 });
  expect((await fetch(`${service.url}/webhooks/local`, { method: "POST" })).status).toBe(404);

  await reaches("waiting");
  expect(await api("/local-1/close", {})).toMatchObject({ status: 202 });
  await reaches("cancelled");
  await api("/local-1/commands", { command: "reply", text: "Welsh" });
  await reaches("done");
  expect((await api("/local-1")).conversation).toMatchObject({
    open: true,
    labels: ["small"],
    comments: expect.arrayContaining([expect.objectContaining({ author: "operator", body: "Welsh" })]),
  });
});

test("a run that the network stops carries on once a new config allows its host", async () => {
  const { cli, dir, agent } = await project();
  const { url, address } = await httpServer();
  const stopped = await cli("run", "Greet", "--agent", agent, "--check", `node -e 'fetch("${url}")'`);
  expect(stopped).toMatchObject({ code: 1, stderr: expect.stringContaining("network.allow") });
  await writeFile(join(dir, "countersign.yaml"), `network: { allow: ["${address}"] }`);
  expect(await cli("resume", "LOCAL-1")).toMatchObject({ code: 0 });
});

test("run shows why the base fails its check, and resumes once that is fixed", async () => {
  const { dir, agent, cli } = await project();
  const check = "test -f licence.txt || { echo the licence is missing; exit 1; }";
  const { code, stdout } = await cli("run", "Greet", "--agent", agent, "--check", check);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /On the base branch too[^]*the licence is missing[^]*Commit a fix to main[^]*--check, or .* countersign\.yaml/,
  );
  expect((await cli("show", "LOCAL-1")).stdout).toMatch(/Paused by.*On the base branch too/);

  await writeFiles(dir, { "licence.txt": "MIT\n" });
  await plainGit(dir, "add", "--all");
  await plainGit(dir, "commit", "--quiet", "--message", "Add a licence");
  expect(await cli("resume", "LOCAL-1")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is done"),
  });
});
