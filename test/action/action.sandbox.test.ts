import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { APPROVE_ALL } from "../e2e/support/audited-branch.js";
import { createRemote, type Files } from "../stand-ins/git-remote.js";
import { startGitHub } from "../stand-ins/github/index.js";

const ROOT = join(import.meta.dirname, "../..");
const BOT = "github-actions[bot]";
const REGISTRY_TOKEN = "registry-token-5f3a9c0e71";

/** Passes the change, and names the task's title as its criterion, with whether it was quoted as data. The brackets keep it from finding its own source in a diff. */
const AUDITOR = `const prompt = require("node:fs").readFileSync(0, "utf8");
  ${APPROVE_ALL.replace('"It works"', "/Task \\w+/.exec(prompt)[0] + (/own author wrot[e] the following/.test(prompt) ? ', quoted' : '')")}`;

/** Fails if any process that it can see, or any git config, holds the job's token. */
const NO_TOKEN = `! grep -qaE 'gh[s]_|[e]xtraheader' /proc/[0-9]*/environ && ! git config --list | grep -qi '[e]xtraheader'`;

async function openPull(files: Files, body: string, settings: object = {}) {
  const dir = await mkdtemp(join(tmpdir(), "cs-action-"));
  onTestFinished(() => removeTree(dir));
  const config = {
    repos: {
      "acme/shop": { checks: { greets: "grep -q hello greeting.txt", private: NO_TOKEN }, ...settings },
    },
    agents: { lenient: { kind: "command", command: [process.execPath, "tools/auditor.cjs"] } },
    sandbox: "off",
    limits: { evidence: "0s", retryDelay: "0s" },
  };
  const remote = await createRemote(join(dir, "shop.git"), {
    "greeting.txt": "hello\n",
    "countersign.yaml": stringify(config),
    "tools/auditor.cjs": AUDITOR,
  });
  const github = await startGitHub({ repos: { "acme/shop": remote.path }, tokenOwner: BOT });
  onTestFinished(() => github.stop());
  const token = github.config.token!;
  async function api(path: string, input?: object) {
    const request = input && { method: "POST", body: JSON.stringify(input) };
    const headers = {
      authorization: `token ${token}`,
      "content-type": "application/json",
      "user-agent": "test",
    };
    return (await fetch(`${github.url}/repos/acme/shop/${path}`, { headers, ...request })).json();
  }
  await github.openIssue({ title: "Task FromIssue", body: "Greet the world." });
  await remote.git("branch", "work", "main");
  await remote.push(files, "work");
  const title = `Task FromDescription $(exit 1)`;
  const { number } = await api("pulls", { title, body, head: "work", base: "main" });

  /** Runs the steps of action.yml as a runner does, but for the install. */
  async function runJob({ event = "pull_request", fromFork = false, configPath = "countersign.yaml" } = {}) {
    const pull = await api(`pulls/${number}`);
    const baseRepo = { id: 1 };
    const head = { ...pull.head, repo: fromFork ? { id: 2 } : baseRepo };
    const payload = { pull_request: { ...pull, head, base: { ...pull.base, repo: baseRepo } } };
    const path = (name: string) => join(dir, name);
    await writeFile(path("event.json"), JSON.stringify(payload));
    for (const name of ["output", "summary"]) await writeFile(path(name), "");
    const runner = {
      PATH: process.env.PATH,
      HOME: dir,
      REGISTRY_TOKEN,
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_API_URL: github.url,
      GITHUB_EVENT_NAME: event,
      GITHUB_EVENT_PATH: path("event.json"),
      GITHUB_OUTPUT: path("output"),
      GITHUB_REPOSITORY: "acme/shop",
      GITHUB_RUN_ID: "7",
      GITHUB_SERVER_URL: github.url,
      GITHUB_STEP_SUMMARY: path("summary"),
      GITHUB_TOKEN: token,
    };
    const expressions = { "${{ inputs.config }}": configPath, "${{ github.token }}": token };
    const [sandbox, , audit] = parse(await readFile(join(ROOT, "action.yml"), "utf8")).runs.steps;
    function runStep({ run, env = {} }: { run: string; env?: Record<string, string> }) {
      const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expressions[value]]));
      const options = { cwd: dir, env: { ...runner, ...own }, extendEnv: false, reject: false, all: true };
      return execa("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", run], options);
    }
    expect((await runStep(sandbox)).exitCode).toBe(0);
    const { exitCode, all: log } = await runStep(audit);
    expect(log).not.toContain(token);
    expect(log).toMatch(/^::stop-commands::(\S+)\n[\s\S]*\n::\1::$/);
    return {
      exitCode,
      outputs: await readFile(path("output"), "utf8"),
      summary: await readFile(path("summary"), "utf8"),
      statuses: github.statuses(pull.head.sha).map(({ context, state }) => `${context} ${state}`),
      comments: (await api(`issues/${number}/comments`)).map((comment) => comment.body),
    };
  }
  return { github, remote, runJob };
}

test("a pull request is audited by the base's config and program, and a later push edits the one comment", async () => {
  const { remote, runJob } = await openPull(
    { "greeting.txt": "hello, world\n", "tools/auditor.cjs": "process.exit(3);\n" },
    "Fixes #1",
  );
  await remote.push({ "other.txt": "The base has moved.\n" });
  const passed = await runJob();
  expect(passed, passed.summary).toMatchObject({
    exitCode: 0,
    outputs: "outcome=passed\ngrade=judged\n",
    summary: expect.stringMatching(/^## Audit passed[\s\S]*with the base merged in[\s\S]*Task FromIssue/),
    statuses: ["countersign/audit pending", "countersign/audit success"],
    comments: [expect.stringContaining(passed.summary.trim())],
  });
  expect(passed.summary).not.toMatch(/wrote the task|, quoted|sandbox was off/);

  await remote.push({ "greeting.txt": "bye\n", "countersign.yaml": "repos: { acme/shop: {} }\n" }, "work");
  expect(await runJob()).toMatchObject({
    exitCode: 1,
    outputs: "outcome=failed\ngrade=\n",
    statuses: ["countersign/audit pending", "countersign/audit failure"],
    comments: [expect.stringMatching(/^## Audit failed[\s\S]*`greets`/)],
  });
}, 180_000);

test("a fork is refused under pull_request_target, and otherwise gets no setupEnv and needs no right to write", async () => {
  const { github, runJob } = await openPull({ "greeting.txt": "hello, world\n" }, "Greets the world.", {
    setup: 'test -z "${REGISTRY_TOKEN:-}"',
    setupEnv: { REGISTRY_TOKEN: "${REGISTRY_TOKEN}" },
  });
  expect(await runJob({ event: "pull_request_target", fromFork: true })).toEqual({
    exitCode: 1,
    outputs: "outcome=error\ngrade=\n",
    summary: expect.stringContaining("Nothing was run"),
    statuses: [],
    comments: [],
  });

  github.limitToken({
    metadata: "read",
    contents: "read",
    issues: "read",
    pull_requests: "read",
    statuses: "read",
  });
  const fork = await runJob({ fromFork: true });
  expect(fork, fork.summary).toMatchObject({
    exitCode: 0,
    summary: expect.stringMatching(
      /its author wrote the task[\s\S]*Task FromDescription, quoted[\s\S]*may not write/,
    ),
    statuses: [],
    comments: [],
  });
}, 180_000);

test("a config that only the pull request has is not used, and the status says that nothing was audited", async () => {
  const { runJob } = await openPull({ "new.yaml": "{}\n" }, "");
  expect(await runJob({ configPath: "new.yaml" })).toEqual({
    exitCode: 1,
    outputs: "outcome=error\ngrade=\n",
    summary: expect.stringContaining("The base branch has no new.yaml"),
    statuses: ["countersign/audit pending", "countersign/audit failure"],
    comments: [expect.stringMatching(/^## The audit could not run[\s\S]*actions\/runs\/7/)],
  });
});
