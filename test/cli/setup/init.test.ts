import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseRemote } from "../../../src/cli/init/clone.js";
import { init } from "../../../src/cli/init/index.js";
import type { Prompter } from "../../../src/config/init/interview.js";
import { serveRegistration } from "../../../src/platforms/github/init/page.js";
import { until } from "../../e2e/support/until.js";
import { createRemote, writeFiles } from "../../stand-ins/git-remote.js";
import { startGitHub } from "../../stand-ins/github/index.js";
import { startLinear } from "../../stand-ins/linear/index.js";
import { createProject, submit } from "./fixture.js";

const WITH_TOKEN = ["init", "--github", "token", "--public-url", "none", "--check", "make test"];

async function readyProject(...args: Parameters<typeof createProject>) {
  const project = await createProject(...args);
  await project.install("claude");
  Object.assign(project.environment, { GITHUB_TOKEN: "a-token-#1", ANTHROPIC_API_KEY: "it's-a-$dummy" });
  return project;
}

async function withGitHub(project: { dir: string }) {
  const remote = await createRemote(join(project.dir, "remote.git"), { a: "" });
  const github = await startGitHub({ repos: { "acme/api": remote.path, "maintainer/own": remote.path } });
  onTestFinished(() => github.stop());
  return github;
}

/** Answers the questions whose text has one of these keys in it, and presses Enter at the rest. */
function scriptedPrompter(answers: Record<string, unknown>): Prompter & { hidden: string[] } {
  const hidden: string[] = [];
  async function answer(message: string, suggestion?: unknown) {
    const given = Object.entries(answers).find(([key]) => message.includes(key))?.[1] ?? suggestion;
    if (given === undefined) throw new Error(`Nobody expected: ${message}`);
    return typeof given === "function" ? given() : given;
  }
  return {
    hidden,
    text: answer,
    confirm: answer,
    choose: (message, _choices, suggestion) => answer(message, suggestion),
    secret: (message) => (hidden.push(message), answer(message)),
  };
}

test.each([
  ["git@github.com:acme/api.git", "github.com", "acme/api"],
  ["https://github.com/acme/api.js/", "github.com", "acme/api.js"],
  ["ssh://git@git.acme.example:2222/acme/api.git", "git.acme.example", "acme/api"],
  ["/srv/git/api.git", null, "git/api"],
  ["host:api.git", "host", null],
])("reads the remote %s", (url, host, name) => {
  expect(parseRemote(url)).toEqual({ url, host, name });
});

test("with no public URL it sets up the sweep alone, and keeps secrets out of the output and out of git", async () => {
  const project = await readyProject();
  await project.install("codex");
  project.environment.CODEX_API_KEY = "dummy-codex";
  const { code, stdout } = await project.cli(...WITH_TOKEN);

  expect(code).toBe(0);
  const config = await project.config();
  expect(config).toMatchObject({
    github: { token: "a-token-#1" },
    limits: { sweep: 60_000 },
    repos: { "acme/api": { checks: { test: { run: "make test" } } } },
    agents: {
      claude: { env: { ANTHROPIC_API_KEY: "it's-a-$dummy" } },
      codex: { env: { CODEX_API_KEY: "dummy-codex" } },
    },
  });
  expect(config.github?.webhookSecret).toBeUndefined();
  expect(await project.read("countersign.yaml")).toContain(
    "worker: claude\nauditor: codex\nexaminer: codex\n",
  );
  expect(stdout + (await project.read("countersign.yaml"))).not.toMatch(/a-token|dummy/);
  expect((await stat(join(project.cwd, ".env"))).mode & 0o777).toBe(0o600);
  expect(await project.git("status", "--porcelain")).toBe("?? countersign.yaml");
});

test.each([
  [["--public-url", "none"], "Give --github app|token|none."],
  [["--github", "token"], "Give --public-url URL"],
  [["--github", "none", "--public-url", "bot.example"], "--public-url: Write a"],
  [["--github", "none", "--public-url", "none", "--linear", "key"], "Give --linear-team KEY."],
  [
    ["--github", "none", "--public-url", "none", "--linear", "key", "--linear-team", "ENG"],
    "Set LINEAR_API_KEY",
  ],
  [["--worker", "./missing.sh"], "--worker: That is not an executable file."],
  [["--repo", "api"], "--repo: Write it like acme/api."],
  [["--port", "web"], "--port: Write a whole number"],
])("with no terminal, %j is an error that writes nothing", async (flags, message) => {
  const project = await readyProject();
  expect(await project.cli("init", "--check", "true", ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(await project.git("status", "--porcelain", "--ignored")).toBe("");
});

test.each([
  [
    "claude",
    ".claude/.credentials.json",
    "sk-ant-oat01-dummy",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "claude setup-token",
  ],
  ["claude", ".claude/.credentials.json", "sk-ant-api03-dummy", "ANTHROPIC_API_KEY", "console.anthropic.com"],
  ["codex", ".codex/auth.json", "dummy", "OPENAI_API_KEY", "platform.openai.com"],
  ["gemini", ".gemini/oauth_creds.json", "dummy", "GEMINI_API_KEY", "aistudio.google.com"],
  ["copilot", ".copilot/config.json", "dummy", "COPILOT_GITHUB_TOKEN", "Copilot Requests"],
])("passes over %s's %s, and puts a pasted %s in %s", async (kind, login, key, variable, advice) => {
  const project = await createProject();
  await project.install(kind);
  await writeFiles(project.dir, { [login]: "{}" });
  const flags = ["init", "--github", "none", "--public-url", "none", "--check", "true", "--force"];
  expect(await project.cli(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });

  const options = { config: "countersign.yaml", github: "none" as const, check: ["true"] };
  await init(project.terminal, options, scriptedPrompter({ [`key for ${kind}`]: key }));
  expect(project.output.stdout).toContain(advice);
  const agent = async () => (await project.config()).agents[kind];
  expect((await agent())?.env).toEqual({ [variable]: key });
  expect(await project.read("countersign.yaml")).not.toContain(login);

  expect((await project.cli(...flags)).code).toBe(0);
  expect((await agent())?.env).toEqual({ [variable]: key });
});

test("overwrites nothing without leave, and only adds to a .env", async () => {
  const mine = { "countersign.yaml": "mine: 1\n", ".env": "GITHUB_TOKEN=the-kept-token\r\nDB=1" };
  const project = await readyProject(mine);
  expect(await project.cli(...WITH_TOKEN)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--force"),
  });
  const person = scriptedPrompter({ "Replace it?": true, "Add to it": false });
  await expect(init(project.terminal, { config: "countersign.yaml" }, person)).rejects.toThrow(
    "Nothing was changed",
  );
  for (const [name, text] of Object.entries(mine)) expect(await project.read(name)).toBe(text);

  expect((await project.cli(...WITH_TOKEN, "--force")).stdout).toContain("The environment has another");
  expect(await project.read(".env")).toMatch(/^GITHUB_TOKEN=the-kept-token\nDB=1\n/);
  expect((await project.config()).github?.token).toBe("the-kept-token");
});

test("writes no secret where git would pick it up", async () => {
  const tracked = await readyProject({ ".env": "A=1\n" });
  await tracked.git("add", ".env");
  expect((await tracked.cli(...WITH_TOKEN, "--force")).stderr).toContain("Git tracks");
  expect(await tracked.read(".env")).toBe("A=1\n");

  const unignored = await readyProject({ ".gitignore": "!.env\n" });
  expect((await unignored.cli(...WITH_TOKEN)).stderr).toContain("`!` rule");
  expect(existsSync(join(unignored.cwd, ".env"))).toBe(false);

  expect((await unignored.cli(...WITH_TOKEN, "--config", "../bot/countersign.yaml")).code).toBe(0);
  expect(await unignored.read("../bot/.gitignore")).toMatch(/^\.env$/m);
});

test("walks a person through Linear's app, for a repo that is not on GitHub", async () => {
  const project = await createProject({}, "https://ada:a-password@git.acme.example/acme/api.git");
  await project.install("gemini");
  const person = scriptedPrompter({
    "runs the tests": "echo ${HOME}",
    "key for gemini": " dummy-gemini ",
    "public URL": "https://bot.acme.example/",
    "sign in to GitHub": "none",
    "from Linear": "app",
    "Which team": "ENG",
    "client ID": "dummy-id",
    "client secret": "dummy-secret",
    "Paste its address": "",
    "signing secret": "dummy-signing",
  });
  await init(project.terminal, { config: "countersign.yaml" }, person);

  expect(await project.config()).toMatchObject({
    linear: { oauth: { clientId: "dummy-id", clientSecret: "dummy-secret" }, webhookSecret: "dummy-signing" },
    agents: { gemini: { env: { GEMINI_API_KEY: "dummy-gemini" } } },
    repos: {
      "acme/api": {
        url: "https://git.acme.example/acme/api.git",
        linear: { teams: ["ENG"] },
        checks: { test: { run: "echo ${HOME}" } },
      },
    },
  });
  expect(person.hidden).toHaveLength(4);
  expect(project.output.stdout).toContain(
    "https://bot.acme.example/webhooks/linear, for Agent session events",
  );
  const install =
    "https://linear.app/oauth/authorize?client_id=dummy-id&redirect_uri=http%3A%2F%2Flocalhost%2Fcountersign" +
    "&response_type=code&scope=read,write,app:assignable,app:mentionable&actor=app";
  expect(project.output.stdout).toContain(install);
  expect(project.output.stdout.replace(install, "")).not.toContain("dummy");
});

test.each([
  ["", "The app is installed."],
  ["-stale", "Linear refused the code with HTTP 400. To finish the install later"],
])("redeems the code%s of the Linear app's install, and writes the config", async (suffix, said) => {
  const project = await readyProject({}, "https://git.acme.example/acme/api.git");
  const linear = await startLinear({ auth: "oauth" });
  onTestFinished(() => linear.stop());
  const { oauth, apiUrl } = linear.config as Extract<typeof linear.config, { oauth: unknown }>;
  const person = scriptedPrompter({
    "runs the tests": "make test",
    "sign in to GitHub": "none",
    "from Linear": "app",
    "Which team": "ENG",
    "client ID": oauth.clientId,
    "client secret": oauth.clientSecret,
    "Paste its address": () => linear.approveInstall(/\S+actor=app/.exec(project.output.stdout)![0]) + suffix,
  });
  await init(project.terminal, { config: "countersign.yaml", publicUrl: "none", linearApi: apiUrl }, person);

  expect(project.output.stdout).toContain(said);
  expect(await project.config()).toMatchObject({ linear: { oauth } });
});

test("creates an App with no browser here, and a run that fails afterwards keeps its key", async () => {
  const project = await readyProject({}, "git@github.com:maintainer/own.git");
  const github = await withGitHub(project);
  const options = {
    config: "countersign.yaml",
    github: "app" as const,
    githubApi: github.url,
    check: ["true"],
  };
  const person = scriptedPrompter({
    workflows: true,
    "page's address": () => submit(atob(/^data:text\/html;base64,(.*)$/m.exec(project.output.stdout)![1]!)),
  });
  // The config cannot be written, since a folder has the name of its draft.
  await writeFiles(project.cwd, { "countersign.yaml.countersign-new/in-the-way": "" });
  await expect(init(project.terminal, { ...options, headless: true }, person)).rejects.toThrow(
    "Cannot write",
  );
  expect(github.app).toMatchObject({ owner: "maintainer", events: [], permissions: { workflows: "write" } });
  expect(github.app.webhookUrl).toBeUndefined();

  await init(project.terminal, { ...options, config: "other.yaml" }, scriptedPrompter({}));
  expect(await project.read(".env")).toContain("BEGIN RSA PRIVATE KEY");
  expect(await project.read("other.yaml")).toContain("${GITHUB_APP_PRIVATE_KEY}");
  expect(github.requests().filter(({ operation }) => operation === "register-app")).toHaveLength(1);
});

test("says how to go on when GitHub does not hand over the key", async () => {
  const project = await readyProject();
  const github = await withGitHub(project);
  const flags = [
    "init",
    "--github",
    "app",
    "--github-api",
    github.url,
    "--public-url",
    "none",
    "--check",
    "true",
  ];
  expect((await project.cli(...flags)).stderr).toContain("Give --workflows or --no-workflows.");

  github.failNext({ on: "convert-manifest" });
  const running = project.cli(...flags, "--no-workflows");
  const back = await submit(await (await fetch(await project.link())).text());
  expect((await fetch(back, { redirect: "manual" })).status).toBe(502);
  expect(await running).toMatchObject({ code: 1, stderr: expect.stringContaining("generate a key there") });
  expect(existsSync(join(project.cwd, "countersign.yaml"))).toBe(false);
});

test("Ctrl-C waits for an exchange that has begun", async () => {
  const interruption = new AbortController();
  const events: string[] = [];
  let answer: (() => void) | undefined;
  let url = "";
  async function complete() {
    await new Promise<void>((resolve) => (answer = resolve));
    events.push("saved");
    return "/installed";
  }
  const registration = { state: "s", form: () => "", complete };
  const serving = serveRegistration(registration, (link) => (url = link), interruption.signal).catch(() =>
    events.push("interrupted"),
  );
  const page = await until("the link", () => url);
  const browser = Promise.allSettled([
    fetch(new URL("/created?code=c&state=s", page), { redirect: "manual" }),
  ]);
  const finish = await until("the exchange", () => answer);
  interruption.abort();
  expect((await fetch(page)).status).toBe(200);
  finish();
  await Promise.all([serving, browser]);
  expect(events).toEqual(["saved", "interrupted"]);
});

test("does not take this clone's checks for another repo's", async () => {
  const project = await readyProject({ "go.mod": "module api\n" });
  const flags = ["init", "--github", "token", "--public-url", "none"];
  expect((await project.cli(...flags, "--repo", "acme/web")).stderr).toContain("Give --check COMMAND.");
  expect((await project.cli(...flags, "--repo", "Acme/API")).stdout).toContain("gotestsum");
});
