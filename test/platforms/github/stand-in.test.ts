import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/rest";
import { createNodeMiddleware, Webhooks } from "@octokit/webhooks";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../../stand-ins/github/index.js";
import { git, useBareRepo } from "./harness.js";

const bare = useBareRepo();
const api = { owner: "acme", repo: "api" };
const quiet = { debug() {}, info() {}, warn() {}, error() {} };

const require = createRequire(import.meta.url);
const published = require.resolve("@octokit/openapi-webhooks/generated/api.github.com.json");
const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});
ajv.addSchema({ components: JSON.parse(readFileSync(published, "utf8")).components }, "github");

function violations(schema: string, value: unknown) {
  const validate = ajv.getSchema(`github#/components/schemas/${schema}`)!;
  return validate(value)
    ? []
    : validate.errors!.map(({ instancePath, message }) => `${schema}${instancePath} ${message}`);
}

async function start(auth: "token" | "app" = "token") {
  const github = await startGitHub({ auth, repos: { "acme/api": bare.path, "acme/web": bare.path } });
  onTestFinished(() => github.stop());
  const octokit = new Octokit({ baseUrl: github.url, auth: github.config.token, log: quiet });
  return { github, octokit };
}

test("its webhooks fit GitHub's published schemas", async () => {
  const { github } = await start("app");
  const issue = await github.openIssue({
    title: "Add tax",
    assignees: ["acme-bot"],
    labels: ["countersign"],
  });
  await issue.edit({ title: "Add VAT", body: "Please" });
  await issue.comment("Hello", "other-bot");
  await issue.editComment(issue.comments()[0]!.id, "Hello again");
  await issue.deleteComment(issue.comments()[0]!.id);
  await Promise.all([
    issue.unassign(),
    issue.unlabel(),
    issue.close(),
    issue.reopen(),
    issue.transfer("acme/web"),
    issue.delete(),
  ]);

  expect(github.webhooks()).toHaveLength(13);
  for (const { event, payload } of github.webhooks()) {
    expect
      .soft(violations(`webhook-${event.replace("_", "-")}-${String(payload.action)}`, payload))
      .toEqual([]);
  }
  expect(violations("webhook-issues-opened", { ...github.webhooks()[0]!.payload, issue: {} })).not.toEqual(
    [],
  );
});

test("its replies fit them too", async () => {
  const { github, octokit } = await start();
  await github.openIssue({ title: "Add tax", assignees: ["acme-bot"], labels: ["bug"] });
  const asApp = await start("app");
  const { id: appId, privateKey } = asApp.github.config.app!;
  const app = new Octokit({
    baseUrl: asApp.github.url,
    authStrategy: createAppAuth,
    auth: { appId, privateKey },
  });

  for (const [schema, { data }] of Object.entries({
    "simple-user": await octokit.users.getAuthenticated(),
    "full-repository": await octokit.repos.get(api),
    issue: await octokit.issues.get({ ...api, issue_number: 1 }),
    webhooks_issue_comment: await octokit.issues.createComment({ ...api, issue_number: 1, body: "Hello" }),
    "pull-request": await octokit.pulls.create({
      ...api,
      title: "Fix",
      head: "countersign/fix",
      base: "main",
    }),
    integration: await app.apps.getAuthenticated(),
    installation: await app.apps.getRepoInstallation(api),
  })) {
    expect.soft(violations(schema, data)).toEqual([]);
  }
});

test("Octokit's own receiver accepts its deliveries, held back, lost and repeated", async () => {
  const { github, octokit } = await start();
  const webhooks = new Webhooks({ secret: github.config.webhookSecret });
  const received: { id: string; action: string }[] = [];
  webhooks.on(
    ["issues", "issue_comment"],
    ({ id, payload }) => void received.push({ id, action: payload.action }),
  );
  const middleware = createNodeMiddleware(webhooks, { path: "/webhooks/github" });
  const server = createServer((request, response) => void middleware(request, response)).listen(
    0,
    "127.0.0.1",
  );
  onTestFinished(() => void server.close());
  await once(server, "listening");
  github.deliverTo(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  const issue = await github.openIssue({ title: "Add tax" });
  const late = github.holdDeliveries();
  await issue.assign();
  await issue.unassign();
  expect(await late.release("reversed")).toEqual([200, 200]);
  const lost = github.holdDeliveries();
  await issue.close();
  lost.drop();
  await octokit.issues.createComment({ ...api, issue_number: 1, body: "Ours" });
  await expect
    .poll(() => received.map(({ action }) => action), { timeout: 30_000 })
    .toEqual(["opened", "unassigned", "assigned", "created"]);

  expect(await github.redeliverAll()).toEqual([200, 200, 200, 200, 200]);
  expect(new Set(received.map(({ id }) => id)).size).toBe(5);
});

test("it pages comments, and tells listeners of each", async () => {
  const { github, octokit } = await start();
  const seen: unknown[] = [];
  github.onComment((issue, { byBot, body }, change) => seen.push([issue, byBot, body, change]));
  const issue = await github.openIssue({ title: "Add tax" });
  const { data } = await octokit.issues.createComment({ ...api, issue_number: 1, body: "One" });
  await octokit.issues.updateComment({ ...api, comment_id: data.id, body: "Two" });
  for (let i = 0; i < 40; i++) await issue.comment("Three");

  expect(seen.slice(0, 3)).toEqual([
    ["acme/api#1", true, "One", "created"],
    ["acme/api#1", true, "Two", "edited"],
    ["acme/api#1", false, "Three", "created"],
  ]);
  expect((await octokit.issues.listComments({ ...api, issue_number: 1 })).data).toHaveLength(30);
  expect(await octokit.paginate(octokit.issues.listComments, { ...api, issue_number: 1 })).toHaveLength(41);
});

test("a caller routes its webhooks, fails its requests and reads its log", async () => {
  const { github, octokit } = await start();
  const statuses: number[] = [];
  // The stand-in itself has no webhook route.
  github.routeWebhooks(async (send) => void statuses.push(await send(github.url), await send(github.url)));
  const issue = await github.openIssue({ title: "Add tax" });
  expect(statuses).toEqual([404, 404]);
  github.routeWebhooks(async () => {});

  for (const [fault, failure] of [
    ["rate-limit", { status: 403, response: { headers: { "retry-after": "1" } } }],
    ["error", { status: 502 }],
    ["lost-reply", { response: undefined }],
  ] as const) {
    github.injectFaults(() => fault);
    const posted = octokit.issues.createComment({ ...api, issue_number: 1, body: fault });
    await expect(posted).rejects.toMatchObject(failure);
  }
  expect(issue.comments()).toMatchObject([{ body: "lost-reply" }]);
  expect(github.requestLog().slice(2)).toEqual(
    [false, false, true].map((created) => ({ method: "POST", name: "create-comment", created })),
  );
});

test("a merge closes the issue that the pull request names", async () => {
  const { github, octokit } = await start();
  await github.openIssue({ title: "Add tax" });
  const main = await git(bare.path, "rev-parse", "main");
  onTestFinished(async () => {
    await git(bare.path, "update-ref", "refs/heads/main", main);
  });
  await octokit.pulls.create({
    ...api,
    title: "Fix",
    head: "countersign/fix",
    base: "main",
    body: "Closes #1",
  });
  await github.mergePullRequest(2);

  const [, , pushed, merged, closed] = github.webhooks();
  expect(pushed).toMatchObject({ event: "push", payload: { ref: "refs/heads/main" } });
  expect(violations("webhook-pull-request-closed", merged!.payload)).toEqual([]);
  expect(merged!.payload).toMatchObject({ pull_request: { merged: true } });
  expect(closed).toMatchObject({ event: "issues", payload: { action: "closed" } });
});

test("git needs a live token", async () => {
  const { github } = await start();
  const header = `http.extraHeader=Authorization: Basic ${btoa(`x-access-token:${github.config.token}`)}`;
  const url = `${github.url}/acme/api.git`;
  await git(bare.dir, "-c", header, "clone", url, "clone");
  expect(await git(bare.dir, "-C", "clone", "rev-parse", "origin/countersign/fix")).toBe(bare.commit);

  await expect(git(bare.dir, "ls-remote", url)).rejects.toThrow("could not read Username");
  github.expireTokens();
  await expect(git(bare.dir, "-c", header, "ls-remote", url)).rejects.toThrow("could not read Username");
});
