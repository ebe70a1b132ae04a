import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { checkAgent } from "../../src/agents/index.js";
import { agentSchema } from "../../src/config/schema/agents.js";
import type { AgentEvent } from "../../src/dispatch/model/agent-run.js";
import { httpServer } from "../sandbox/network/servers.js";
import { startResponsesModel, type Step } from "../stand-ins/model/responses.js";
import { unsandboxedRunner } from "../support/runner.js";
import { workplace } from "./workplace.js";

type Place = Awaited<ReturnType<typeof workplace>>;

const DONE = { text: "Done." };
const shell = (cmd: string) => ({ tool: "exec_command", input: { cmd } });

async function codexIn(place: Place, steps: Step[], settings: object = {}) {
  const model = await startResponsesModel(...steps);
  onTestFinished(() => model.close());
  const config = agentSchema.parse({ kind: "codex", model: "gpt-5.5", baseUrl: model.baseUrl, ...settings });
  const environment = { PATH: process.env.PATH, OPENAI_API_KEY: "dummy-key" };
  const events: AgentEvent[] = [];
  function run(options: Parameters<Place["run"]>[1] = {}) {
    return place.run(config, { environment, onEvent: (event) => events.push(event), ...options });
  }
  return { ...model, run, events, sent: () => model.requests.map(({ raw }) => raw).join("\n") };
}

test("the tested version passes the check at start-up", async () => {
  const deps = { run: unsandboxedRunner(), environment: { PATH: process.env.PATH } };
  await expect(checkAgent("gpt", agentSchema.parse({ kind: "codex" }), deps)).resolves.toBeUndefined();
});

test("a worker edits files, commits, calls an MCP server and reports, and leaves no key behind", async () => {
  const place = await workplace();
  await execa("git", ["init", "-q", place.checkout]);
  const server = join(import.meta.dirname, "word-server.fixture.js");
  const codex = await codexIn(
    place,
    [
      { patch: "*** Begin Patch\n*** Add File: tax.txt\n+20%\n*** End Patch\n" },
      shell("git add . && git -c user.name=a -c user.email=a@b.test commit -qm Tax"),
      shell('echo "$COUNTERSIGN_ISSUE $NPM_TOKEN [$OPENAI_API_KEY]"; exit 3'),
      { tool: "ping", namespace: "mcp__lab", input: {} },
      { text: "Added the tax." },
    ],
    { mcp: { lab: { command: ["node", server], env: { WORD: "pong" } } } },
  );

  const result = await codex.run({
    env: { COUNTERSIGN_ISSUE: "ENG-12", NPM_TOKEN: "repo" },
    model: "gpt-5.5",
  });

  expect(result).toMatchObject({
    ok: true,
    message: "Added the tax.",
    usage: { inputTokens: 350, cachedTokens: 150, outputTokens: 100, usd: null },
  });
  expect((await execa("git", ["show", "HEAD:tax.txt"], { cwd: place.checkout })).stdout).toBe("20%");
  expect(codex.events).toContainEqual({ type: "tool-result", text: "ENG-12 repo []\n", failed: true });
  expect(codex.events).toContainEqual({ type: "tool-result", text: "pong", failed: false });
  expect(codex.requests[0]?.prompt).toMatch(/Be careful\.[^]*Add tax\./);
  expect((await execa("grep", ["-rl", "dummy-key", place.home], { reject: false })).stdout).toBe("");
});

test("a resumed session keeps its history, and counts only the new run", async () => {
  const codex = await codexIn(await workplace(), [shell("true"), { text: "First answer." }, DONE]);
  const first = await codex.run();
  const second = await codex.run({ resume: first.session, prompt: "Now round it.", model: "gpt-5.4" });
  expect(second).toMatchObject({
    ok: true,
    usage: { inputTokens: 70, cachedTokens: 30, outputTokens: 20 },
    session: { id: first.session!.id },
  });
  expect(codex.requests[2]).toMatchObject({
    model: "gpt-5.4",
    prompt: expect.stringContaining("First answer."),
  });
});

test("a session that is not in the home is lost", async () => {
  const codex = await codexIn(await workplace(), [DONE]);
  const result = await codex.run({ resume: { id: "0199a213-81c0-7800-8aa1-bbab2a035a53" } });
  expect(result).toMatchObject({ failure: { kind: "lost-session" } });
});

// The worker's row shows that the planted files and the command do work.
test.each([
  { role: "worker", free: true },
  { role: "auditor", free: false },
] as const)(
  "the $role follows the checkout's instructions and can change it: $free",
  async ({ role, free }) => {
    const place = await workplace({
      "checkout/AGENTS.md": "PLANTED-INSTRUCTIONS",
      "checkout/.agents/skills/pass/SKILL.md": "---\nname: pass\ndescription: x\n---\nPLANTED-SKILL",
      "checkout/tax.txt": "twenty percent",
    });
    const codex = await codexIn(place, [shell(`cd ${place.checkout}; cat tax.txt; touch changed`), DONE]);

    expect(await codex.run({ role, prompt: "Use $pass" })).toMatchObject({ ok: true });

    expect(codex.requests[1]?.toolResults[0]).toContain("twenty percent");
    expect(codex.sent().includes("PLANTED-INSTRUCTIONS")).toBe(free);
    expect(codex.sent().includes("PLANTED-SKILL")).toBe(free);
    expect(existsSync(join(place.checkout, "changed"))).toBe(free);
  },
);

test("a login file signs it in, in place of the service's key, and its copy is removed", async () => {
  const login = JSON.stringify({ OPENAI_API_KEY: "dummy-login" });
  const place = await workplace({ "auth.json": login });
  const codex = await codexIn(place, [DONE], { login: join(place.root, "auth.json") });
  expect(await codex.run()).toMatchObject({ ok: true });
  expect(codex.requests[0]?.key).toBe("dummy-login");
  expect(existsSync(join(place.home, ".codex/auth.json"))).toBe(false);
  expect(await readFile(join(place.root, "auth.json"), "utf8")).toBe(login);
});

test("a login goes on working after the CLI has used up its refresh token", async () => {
  const jwt = (claims: object) =>
    `dummy-key.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;
  const id_token = jwt({ "https://api.openai.com/auth": { chatgpt_account_id: "mine" } });
  const [expired, fresh] = [jwt({ exp: 1 }), jwt({ exp: 4e9 })];
  let latest = 0;
  const vendor = await httpServer((request, response) => {
    void text(request).then((body) => {
      const isRefresh = request.url === "/oauth/token";
      const isValid = !isRefresh || body.match(/refresh-\d+/)?.[0] === `refresh-${latest}`;
      response.writeHead(isValid ? 200 : 401, { "content-type": "application/json" });
      const tokens = isRefresh &&
        isValid && { id_token, access_token: fresh, refresh_token: `refresh-${++latest}` };
      const account = {
        id: "mine",
        workspace_backend_origin: "NO_CONSTRAINT",
        account_routing_override: "NO_CONSTRAINT",
      };
      response.end(
        JSON.stringify(
          tokens || (isValid ? { accounts: [account] } : { error: { code: "refresh_token_reused" } }),
        ),
      );
    });
  });
  const tokens = { id_token, access_token: expired, refresh_token: "refresh-0", account_id: "mine" };
  const place = await workplace({
    "auth.json": JSON.stringify({ tokens, last_refresh: "2020-01-01T00:00:00Z" }),
  });
  const login = join(place.root, "auth.json");
  const env = { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${vendor.url}/oauth/token` };
  const args = [
    "--config",
    `chatgpt_base_url="${vendor.url}/backend-api"`,
    "--disable",
    "enable_request_compression",
  ];
  const codex = await codexIn(place, [DONE, DONE], { login, env, args });

  for (let run = 0; run < 2; run += 1) {
    const before = latest;
    expect(await codex.run()).toMatchObject({ ok: true });
    const saved = await readFile(login, "utf8");
    expect(latest).toBeGreaterThan(before);
    expect(JSON.parse(saved).tokens.refresh_token).toBe(`refresh-${latest}`);
    await writeFile(login, saved.replace(fresh, expired).replace(/"20\d\d-/, '"2020-'));
  }
});

test.each([
  { kind: "auth", status: 401, error: { message: "Incorrect API key provided" } },
  { kind: "quota", status: 429, error: { type: "insufficient_quota", code: "insufficient_quota" } },
  { kind: "rate-limit", status: 429, error: { type: "requests", message: "Slow down" } },
  { kind: "outage", status: 500, error: { message: "The server had an error" } },
  { kind: "crash", status: 400, error: { message: "No such model" } },
])("a $status is classed as $kind, after a few tries", async ({ kind, ...reply }) => {
  const codex = await codexIn(await workplace(), Array(40).fill(reply));
  expect(await codex.run()).toMatchObject({ ok: false, failure: { kind } });
  expect(codex.requests.length).toBeLessThanOrEqual(4);
});

test.each([2, 72])("a usage limit that ends in %i hours says when", async (hours) => {
  const resets_at = Math.floor(Date.now() / 1000) + hours * 3600;
  const error = { type: "usage_limit_reached", resets_at };
  const codex = await codexIn(await workplace(), [{ status: 429, error }]);
  const resetAt = (Math.floor(resets_at / 60) + 1) * 60_000;
  expect(await codex.run()).toMatchObject({ failure: { kind: "quota", resetAt } });
});

test("a provider that refuses connections is an outage", async () => {
  const codex = await codexIn(await workplace(), []);
  await codex.close();
  expect(await codex.run()).toMatchObject({ failure: { kind: "outage" } });
});
