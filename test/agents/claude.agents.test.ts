import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readVerdict } from "../../src/audit/auditor/verdict-reader.js";
import { verdictJsonSchema } from "../../src/audit/auditor/verdict.js";
import { agentSchema } from "../../src/config/schema/agents.js";
import type { AgentEvent } from "../../src/dispatch/model/agent-run.js";
import { startModel, type Step } from "../stand-ins/model/anthropic.js";
import { startTestRedis } from "../support/redis.js";
import { workplace } from "./workplace.js";

type Place = Awaited<ReturnType<typeof workplace>>;

const DONE = { text: "Done." };
const TRUE = { tool: "Bash", input: { command: "true" } };
const ROLES = ["worker", "auditor"] as const;

async function claudeIn(place: Place, steps: Step[], settings: object = {}) {
  const model = await startModel(...steps);
  onTestFinished(() => model.close());
  function run(options: Parameters<Place["run"]>[1] = {}) {
    return place.run(agentSchema.parse({ kind: "claude", model: "haiku", ...settings }), {
      environment: { PATH: process.env.PATH, ...model.env },
      ...options,
    });
  }
  return { run, requests: model.requests, sent: () => model.requests.map(({ raw }) => raw).join("\n") };
}

describe("the real Claude Code CLI", () => {
  test("as a worker, edits files, runs commands and reports", async () => {
    const place = await workplace();
    const claude = await claudeIn(place, [
      { tool: "Write", input: { file_path: join(place.checkout, "tax.txt"), content: "20%" } },
      { tool: "Bash", input: { command: 'node -p "process.env.COUNTERSIGN_ISSUE" > issue.txt' } },
      { text: "Added the tax." },
    ]);

    const result = await claude.run({ system: "--be-careful", env: { COUNTERSIGN_ISSUE: "ENG-12" } });

    expect(result).toMatchObject({ ok: true, message: "Added the tax." });
    expect(await readFile(join(place.checkout, "tax.txt"), "utf8")).toBe("20%");
    expect(await readFile(join(place.checkout, "issue.txt"), "utf8")).toBe("ENG-12\n");
    expect(claude.requests[0]).toMatchObject({
      model: expect.stringContaining("haiku"),
      system: expect.stringContaining("--be-careful"),
      prompt: expect.stringContaining("Add tax."),
    });
  });

  test("as an auditor, reads what it was given, changes nothing and returns a verdict", async () => {
    const place = await workplace({
      "checkout/tax.txt": "twenty percent",
      "evidence/change.diff": "the whole diff",
      "private.txt": "not for the auditor",
    });
    const read = (path: string) => ({ tool: "Read", input: { file_path: join(place.root, path) } });
    const claude = await claudeIn(place, [
      read("checkout/tax.txt"),
      read("evidence/change.diff"),
      read("private.txt"),
      { tool: "Bash", input: { command: "touch changed" } },
      ({ prompt }) => ({
        tool: "StructuredOutput",
        input: {
          auditId: /Audit id: (\S+)/.exec(prompt)?.[1],
          pass: true,
          criteria: [{ criterion: "Adds tax", item: null, status: "met", evidence: ["tax.txt:1"] }],
          gaps: [],
        },
      }),
    ]);

    const result = await claude.run({
      role: "auditor",
      prompt: "Audit id: a-41",
      readable: [join(place.root, "evidence")],
      resultSchema: verdictJsonSchema(),
    });

    const expected = { auditId: "a-41", items: [], findings: [], resolves: async () => true };
    expect(result.ok && (await readVerdict(result.message, expected))).toMatchObject({ kind: "pass" });
    // The placeholder is one that the CLI always declares.
    const offered = ["DeferredToolPlaceholder", "Glob", "Grep", "Read", "StructuredOutput"];
    expect(claude.requests[0]?.tools.toSorted()).toEqual(offered);
    expect(claude.requests.at(-1)?.toolResults).toMatchObject([
      { isError: false, text: expect.stringContaining("twenty percent") },
      { isError: false, text: expect.stringContaining("the whole diff") },
      { isError: true },
      { isError: true },
    ]);
    expect(existsSync(join(place.checkout, "changed"))).toBe(false);
  });

  test("a tool under `ask` is denied until it is granted, and no other denial is grantable", async () => {
    const place = await workplace({ "reports/.keep": "" });
    const mcp = {
      lab: {
        command: ["node", join(import.meta.dirname, "word-server.fixture.js")],
        env: { WORD: "pong-from-lab" },
      },
    };
    const turn = [
      { tool: "Bash", input: { command: "touch ran" } },
      { tool: "mcp__lab__ping", input: {} },
      { tool: "Write", input: { file_path: join(place.root, "outside.txt"), content: "x" } },
      { tool: "Write", input: { file_path: join(place.root, "reports/times.txt"), content: "x" } },
      DONE,
    ];
    const claude = await claudeIn(place, [...turn, ...turn, ...turn], {
      mcp,
      ask: ["Bash", "mcp__lab", "WebFetch"],
    });
    const effects = () => [existsSync(join(place.checkout, "ran")), claude.sent().includes("pong-from-lab")];

    const first = await claude.run({ writable: [join(place.root, "reports")] });
    expect(first).toMatchObject({ ok: true, denied: ["Bash", "mcp__lab"] });
    expect(effects()).toEqual([false, false]);
    expect(existsSync(join(place.root, "reports/times.txt"))).toBe(true);

    const second = await claude.run({ resume: first.session, granted: ["mcp__lab", "Write"] });
    expect(second).toMatchObject({ ok: true, denied: ["Bash"] });
    expect(effects()).toEqual([false, true]);

    const third = await claude.run({ resume: second.session, granted: ["Bash"] });
    expect(third).toMatchObject({ ok: true, denied: ["mcp__lab"] });
    expect(effects()).toEqual([true, true]);
    expect(existsSync(join(place.root, "outside.txt"))).toBe(false);
  });

  test("hands on the text of an auditor that never gives structured output", async () => {
    const claude = await claudeIn(await workplace(), [{ text: "Looks fine." }, { text: "Still fine." }]);
    const result = await claude.run({ role: "auditor", resultSchema: verdictJsonSchema() });
    expect(result).toMatchObject({ ok: true, message: "Still fine." });
  });

  // The worker's row shows that the planted files do work.
  test.each([
    { role: "worker", reached: true },
    { role: "auditor", reached: false },
  ] as const)(
    "the checkout's instructions and hooks reach the $role: $reached",
    async ({ role, reached }) => {
      const hook = { hooks: [{ type: "command", command: "touch hook-ran" }] };
      const place = await workplace({
        "checkout/CLAUDE.md": "PLANTED-AT-ROOT",
        "checkout/src/CLAUDE.md": "PLANTED-NESTED",
        "checkout/src/tax.txt": "20%",
        "checkout/.claude/settings.json": JSON.stringify({ hooks: { SessionStart: [hook] } }),
      });
      const read = { tool: "Read", input: { file_path: join(place.checkout, "src/tax.txt") } };
      const claude = await claudeIn(place, [read, DONE]);

      expect(await claude.run({ role })).toMatchObject({ ok: true });

      expect(claude.sent().includes("PLANTED-AT-ROOT")).toBe(reached);
      expect(claude.sent().includes("PLANTED-NESTED")).toBe(reached);
      expect(existsSync(join(place.checkout, "hook-ran"))).toBe(reached);
    },
  );

  test.each(ROLES)("@file in the %s's prompt stays text", async (role) => {
    const place = await workplace({ "checkout/notes.txt": "PULLED-IN", "home/key.txt": "PULLED-IN" });
    const prompt = "See @notes.txt and @~/key.txt please";
    const guarded = await claudeIn(place, [DONE]);
    const unguarded = await claudeIn(place, [DONE], { env: { CLAUDE_CODE_DISABLE_FILE_MENTIONS: "" } });

    await guarded.run({ role, prompt });
    await unguarded.run({ role, prompt });

    expect(guarded.sent()).toContain(prompt);
    expect(guarded.sent()).not.toContain("PULLED-IN");
    expect(unguarded.sent()).toContain("PULLED-IN");
  });

  test("a prompt that starts with a slash goes to the model", async () => {
    const claude = await claudeIn(await workplace(), [DONE]);
    expect(await claude.run({ prompt: "/cost shows the wrong sum" })).toMatchObject({
      ok: true,
      message: "Done.",
    });
    expect(claude.requests[0]?.prompt).toContain("/cost shows the wrong sum");
  });

  test("usage comes as it goes, and a resumed run has its history and only its own cost", async () => {
    const claude = await claudeIn(await workplace(), [TRUE, { text: "First answer." }, DONE]);
    const events: AgentEvent[] = [];
    const first = await claude.run({ onEvent: (event) => events.push(event) });
    const second = await claude.run({ resume: first.session, prompt: "Now round it." });

    const firstReply = { inputTokens: 100, cachedTokens: 0, outputTokens: 20, usd: null };
    expect(events).toContainEqual({ type: "usage", usage: firstReply });
    expect(first.usage).toMatchObject({ inputTokens: 200, outputTokens: 40 });
    expect(second).toMatchObject({
      ok: true,
      usage: { inputTokens: 100 },
      session: { id: first.session!.id },
    });
    expect(second.usage!.usd! / first.usage!.usd!).toBeCloseTo(0.5);
    expect(claude.requests[2]?.prompt).toContain("First answer.");
  });

  test("a session that is not in the home is lost", async () => {
    const claude = await claudeIn(await workplace(), [DONE]);
    const result = await claude.run({ resume: { id: "8fdf58f9-6020-4446-98e3-d6b2dab3f3d7" } });
    expect(result).toMatchObject({ failure: { kind: "lost-session" } });
  });

  test("it stops at its budget, which a resumed run has to itself", async () => {
    const claude = await claudeIn(await workplace(), [TRUE, TRUE, TRUE, DONE, ...Array(9).fill(TRUE)]);
    const first = await claude.run();
    const oneRequest = first.usage!.usd! / 4;
    const second = await claude.run({ resume: first.session, budgetUsd: 2.5 * oneRequest });
    expect(second).toMatchObject({ failure: { kind: "budget" } });
    expect(second.usage!.usd! / oneRequest).toBeCloseTo(3);
  });

  test.each([
    { role: "worker", reached: true },
    { role: "auditor", reached: false },
  ] as const)("the $role can call an MCP server: $reached", async ({ role, reached }) => {
    const command = ["node", join(import.meta.dirname, "word-server.fixture.js")];
    const mcp = { lab: { command, env: { WORD: "pong-from-lab" } } };
    const claude = await claudeIn(await workplace(), [{ tool: "mcp__lab__ping", input: {} }, DONE], { mcp });
    expect(await claude.run({ role })).toMatchObject({ ok: true });
    expect(claude.sent().includes("pong-from-lab")).toBe(reached);
  });

  test.each(ROLES)("a login signs the %s in, and its usage limit says when it ends", async (role) => {
    const claudeAiOauth = {
      accessToken: "dummy-key",
      expiresAt: Date.now() + 86_400_000,
      scopes: ["user:inference"],
      subscriptionType: "max",
    };
    const place = await workplace({ "login.json": JSON.stringify({ claudeAiOauth }) });
    const reset = Math.floor(Date.now() / 1000) + 7200;
    const headers = {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": `${reset}`,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    const model = await startModel(DONE, {
      status: 429,
      type: "rate_limit_error",
      message: "Limit",
      headers,
    });
    onTestFinished(() => model.close());
    const login = join(place.root, "login.json");
    const config = agentSchema.parse({ kind: "claude", login, baseUrl: model.env.ANTHROPIC_BASE_URL });
    const options = { role, environment: { PATH: process.env.PATH, ANTHROPIC_API_KEY: "wrong-key" } };

    expect(await place.run(config, options)).toMatchObject({ ok: true });
    expect(await place.run(config, options)).toMatchObject({
      failure: { kind: "quota", resetAt: reset * 1000 },
    });
    expect(existsSync(join(place.home, ".claude/.credentials.json"))).toBe(false);
  });

  test("a 401 is an auth failure, after a few tries", async () => {
    const refusal = { status: 401, type: "authentication_error", message: "invalid x-api-key" };
    const claude = await claudeIn(await workplace(), Array(12).fill(refusal));
    expect(await claude.run()).toMatchObject({ ok: false, failure: { kind: "auth" } });
    expect(claude.requests.length).toBeLessThanOrEqual(4);
  });

  test.each([
    { kind: "quota", status: 400, type: "invalid_request_error", message: "Your credit balance is too low" },
    { kind: "rate-limit", status: 429, type: "rate_limit_error", message: "Too many requests" },
    { kind: "outage", status: 529, type: "overloaded_error", message: "Overloaded" },
  ])("a $status is classed as $kind", async ({ kind, ...reply }) => {
    const claude = await claudeIn(await workplace(), [reply], { env: { CLAUDE_CODE_MAX_RETRIES: "0" } });
    expect(await claude.run()).toMatchObject({ ok: false, failure: { kind } });
  });
});

test("Redis starts inside the namespace, for end-to-end tests", async () => {
  const redis = await startTestRedis();
  onTestFinished(() => redis.stop());
  expect(await redis.client().ping()).toBe("PONG");
});
