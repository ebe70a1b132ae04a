import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { init } from "../../../src/cli/init/index.js";
import type { Prompter } from "../../../src/config/init/interview.js";
import { createProject } from "../../cli/setup/fixture.js";
import { until } from "../../e2e/support/until.js";
import { writeFiles } from "../../stand-ins/git-remote.js";
import { GiteaOrg } from "../../support/gitea-org.js";
import { startTestRedis } from "../../support/redis.js";

let org: GiteaOrg;
let repos = 0;

beforeAll(async () => {
  org = await GiteaOrg.create(inject("gitea"));
});

async function newRepo() {
  const repo = await org.createRepo(`api${++repos}`, { a: "" });
  await repo.api("DELETE", `/labels/${await repo.addLabel("countersign")}`);
  return repo;
}

/** A clone of a repo that has no label, and a server that records the webhooks that reach it. */
async function newProject() {
  const repo = await newRepo();
  const project = await createProject({}, `${org.url}/${repo.fullName}.git`);
  await project.install("claude");
  Object.assign(project.environment, { GITEA_TOKEN: org.user("bot").token, ANTHROPIC_API_KEY: "dummy" });
  const received: { path?: string; signature: unknown; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      received.push({ path: request.url, signature: request.headers["x-gitea-signature"], body });
      return response.end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const publicUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const args = ["init", "--gitea", org.url, "--public-url", publicUrl, "--check", "true"];
  return { repo, project, publicUrl, received, args };
}

async function doctor(gitea: object, names: string[]) {
  const [project, redis] = await Promise.all([createProject(), startTestRedis()]);
  onTestFinished(() => redis.stop());
  const settings = {
    redis: redis.url,
    gitea: { url: org.url, token: org.user("bot").token, webhookSecret: "a-long-webhook-secret", ...gitea },
    repos: Object.fromEntries(names.map((name) => [name, {}])),
    agents: { mine: { kind: "command", command: [await project.install("mine")] } },
    sandbox: "off",
  };
  await writeFiles(project.cwd, { "countersign.yaml": stringify(settings) });
  const { checks } = JSON.parse((await project.cli("doctor", "--quick", "--json")).stdout);
  return (checks as Record<string, string>[])
    .filter(({ subject }) => subject!.endsWith("Gitea"))
    .map(({ status, detail, fix }) => `${status}: ${detail} ${fix ?? ""}`)
    .join("\n");
}

test("init asks to forward the public URL, unless that is the service's own address", async () => {
  const { project, publicUrl, args } = await newProject();
  expect((await project.cli(...args)).stdout).toContain(`Forward ${publicUrl} to port 4180`);
  const { code, stdout } = await project.cli(...args, "--force", "--port", new URL(publicUrl).port);
  expect(code).toBe(0);
  expect(stdout).not.toContain("Forward");
});

test("init makes the label and one signed webhook, however often it runs, and stores no admin token", async () => {
  const { repo, project, received, args } = await newProject();
  project.environment.GITEA_ADMIN_TOKEN = org.admin.token;
  await repo.addWebhook(`${args[4]}/webhooks/gitea`, "an-earlier-secret", ["release"]);
  expect(await project.cli(...args)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("ALLOWED_HOST_LIST"),
  });
  const { code, stdout } = await project.cli(...args, "--force");
  expect(code).toBe(0);
  expect(await repo.api("GET", "/labels")).toMatchObject([{ name: "countersign" }]);
  expect(await repo.api("GET", "/hooks")).toHaveLength(1);
  expect(stdout + (await project.read(".env")) + (await project.read("countersign.yaml"))).not.toContain(
    org.admin.token,
  );

  const { gitea } = await project.config();
  expect(gitea).toMatchObject({ url: org.url, token: org.user("bot").token });
  await repo.openIssue({ title: "Anything" });
  const { path, signature, body } = await until("a webhook", () => received[0]);
  expect(path).toBe("/webhooks/gitea");
  expect(signature).toBe(createHmac("sha256", gitea.webhookSecret).update(body).digest("hex"));

  const second = await newRepo();
  expect(await project.cli("init", "--add", "--repo", second.fullName, "--check", "true")).toMatchObject({
    code: 0,
  });
  expect(await second.api("GET", "/labels")).toHaveLength(1);
  expect(await second.api("GET", "/hooks")).toHaveLength(1);

  await repo.setRole("bot", "admin");
  const report = await doctor({}, [repo.fullName]);
  expect(report).toContain("ok: Its webhook sends the events that are needed.");
  expect(report).not.toMatch(/^(?:fail|warn|skip)/m);
});

test("without an admin's token, init prints the step", async () => {
  const { repo, project, publicUrl, args } = await newProject();
  const { code, stdout } = await project.cli(...args);
  expect(code).toBe(0);
  expect(stdout).toContain(`${org.url}/${repo.fullName}/settings/hooks/gitea/new`);
  expect(stdout).toContain(`Target URL: ${publicUrl}/webhooks/gitea`);
  expect(await repo.api("GET", "/hooks")).toEqual([]);
  expect(await repo.api("GET", "/labels")).toHaveLength(1);
});

test("on a terminal, init suggests the remote's server and asks for the admin's token without an echo", async () => {
  const { repo, project, publicUrl } = await newProject();
  const prompter: Prompter = {
    text: async (_message, suggested) => suggested!,
    confirm: async (message, suggested) => message.includes("Gitea") || suggested,
    choose: async (_message, choices, suggested) => suggested ?? choices.at(-1)!.value,
    secret: async () => org.admin.token,
  };
  await init(project.terminal, { config: "countersign.yaml", publicUrl, check: ["true"] }, prompter);
  expect(await project.config()).toMatchObject({ gitea: { url: org.url } });
  expect(await repo.api("GET", "/hooks")).toHaveLength(1);
});

test("doctor names each problem of a repo, with its fix", async () => {
  const [plain, archived, readOnly, bare] = [
    await newRepo(),
    await newRepo(),
    await newRepo(),
    await newRepo(),
  ];
  await archived.api("PATCH", "", { archived: true });
  await readOnly.setRole("bot", "read");
  await bare.api("PATCH", "", { has_issues: false, has_pull_requests: false });
  const names = [plain, archived, readOnly, bare].map(({ fullName }) => fullName);
  const report = await doctor({}, [...names, `${org.name}/missing`]);
  expect(report).toMatch(/ok: The server's version is 1\./);
  expect(report).toMatch(/warn: It has no label "countersign".* Make it at /);
  expect(report).toMatch(/skip: Only an admin can see its webhooks/);
  expect(report).toMatch(/fail: It is archived\. Unarchive/);
  expect(report).toMatch(/fail: .* has no write access\. Give /);
  expect(report).toMatch(/fail: Its pull requests are switched off.* Switch them on/);
  expect(report).toMatch(/warn: Its issues are switched off/);
  expect(report).toMatch(/fail: .* cannot see it\. Check the name/);
});

test("doctor names a refused token, and the scopes that a token lacks", async () => {
  const names = [(await newRepo()).fullName];
  expect(await doctor({ token: "0".repeat(40) }, names)).toMatch(/^fail: .*401.*Check gitea.token/);
  const { token } = await org.addUser("weak", {
    scopes: ["read:repository", "write:issue", "write:organization"],
  });
  expect(await doctor({ token }, names)).toContain(
    "fail: The token lacks write:repository, read:user. As the bot",
  );
});
