import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentSchema } from "../../src/config/schema/agents.js";
import { startChatModel } from "../stand-ins/model/chat-completions.js";
import { startCopilotApi } from "../stand-ins/model/copilot.js";
import type { Step } from "../stand-ins/model/scripted-server.js";
import { reworkedGreeting } from "./reworked-dispatch.js";
import { workplace } from "./workplace.js";

type Place = Awaited<ReturnType<typeof workplace>>;

const MCP_SERVER = join(import.meta.dirname, "word-server.fixture.js");
const DONE = { text: "Done." };
const shell = (command: string) => ({ tool: "bash", input: { command, description: "Run it" } });

async function scripted(steps: Step[]) {
  const model = await startChatModel(...steps);
  onTestFinished(() => model.close());
  const env = { COPILOT_PROVIDER_API_KEY: model.key };
  return { model, agent: { kind: "copilot", model: "gpt-4.1", baseUrl: `${model.url}/v1`, env } };
}

async function copilotIn(place: Place, steps: Step[], settings: object = {}) {
  const { model, agent } = await scripted(steps);
  const config = agentSchema.parse({ ...agent, ...settings });
  const run = (options: Parameters<Place["run"]>[1] = {}) =>
    place.run(config, { environment: { PATH: process.env.PATH }, ...options });
  return { run, requests: model.requests };
}

describe("the real Copilot CLI", () => {
  test("takes a dispatch through rework to done", async () => {
    const { model, agent } = await scripted([]);
    const greeting = await reworkedGreeting(agent, model, {
      shell,
      search: (pattern) => ({ tool: "grep", input: { pattern, output_mode: "content" } }),
    });
    expect(greeting).toBe("hello, friend");
  });

  test("with GitHub's own models, takes a dispatch to done and never holds the token", async () => {
    const { model } = await scripted([]);
    const token = `github_pat_${model.key}`;
    const github = await startCopilotApi(token, model);
    const env = {
      COPILOT_GITHUB_TOKEN: token,
      COPILOT_API_URL: github.url,
      COPILOT_DEBUG_GITHUB_API_URL: github.url,
    };
    const greeting = await reworkedGreeting({ kind: "copilot", model: "gpt-5.4", env }, model, {
      shell,
      search: (pattern) => ({ tool: "rg", input: { pattern, output_mode: "content" } }),
    });
    expect(greeting).toBe("hello, friend");
  });

  test("a tool under `ask` is denied until it is granted", async () => {
    const place = await workplace();
    const turn = [
      shell("touch ran"),
      { tool: "create", input: { path: join(place.checkout, "made"), file_text: "x" } },
      DONE,
    ];
    const copilot = await copilotIn(place, [...turn, ...turn], { ask: ["shell", "write"] });
    const effects = () => ["ran", "made"].map((name) => existsSync(join(place.checkout, name)));

    const first = await copilot.run();
    expect(first).toMatchObject({ ok: true, denied: ["shell", "write"] });
    expect(effects()).toEqual([false, false]);
    expect(await copilot.run({ resume: first.session, granted: ["write"] })).toMatchObject({
      ok: true,
      denied: ["shell"],
    });
    expect(effects()).toEqual([false, true]);
  });

  test("as a worker, edits files, calls an MCP server, reports and resumes", async () => {
    const place = await workplace();
    const lab = { command: [process.execPath, MCP_SERVER], env: { WORD: "pa$sword" } };
    const copilot = await copilotIn(
      place,
      [
        { tool: "create", input: { path: join(place.checkout, "tax.txt"), file_text: "20%" } },
        { tool: "lab-ping", input: {} },
        { text: "Added the tax." },
        DONE,
      ],
      { mcp: { lab } },
    );

    const first = await copilot.run();
    const second = await copilot.run({ prompt: "Round it.", resume: first.session!, model: "gpt-4o" });

    expect(first).toMatchObject({ message: "Added the tax.", usage: { inputTokens: 300, outputTokens: 60 } });
    expect(await readFile(join(place.checkout, "tax.txt"), "utf8")).toBe("20%");
    expect(copilot.requests[0]?.prompt).toContain("Be careful.");
    expect(copilot.requests[2]?.toolResults[1]?.text).toContain("pa$sword");
    expect(second).toMatchObject({
      message: "Done.",
      usage: { inputTokens: 100 },
      session: { id: first.session?.id, totals: { inputTokens: 400 } },
    });
    expect(copilot.requests[3]?.prompt).toMatch(/Add tax\..*Added the tax\..*Round it\./s);
    expect(copilot.requests[3]?.model).toBe("gpt-4o");
    expect(existsSync(join(place.home, ".cache/copilot"))).toBe(false);
  });

  test("as an auditor, reads what it was given and changes nothing", async () => {
    const place = await workplace({
      "checkout/tax.txt": "twenty percent",
      "evidence/change.diff": "the whole diff",
      "private.txt": "not for the auditor",
    });
    const read = (path: string) => ({ tool: "view", input: { path: join(place.root, path) } });
    const steps = [read("checkout/tax.txt"), read("evidence/change.diff"), read("private.txt")];
    const copilot = await copilotIn(place, [...steps, shell("touch changed"), DONE]);

    const result = await copilot.run({ role: "auditor", readable: [join(place.root, "evidence")] });

    expect(result).toMatchObject({ ok: true, message: "Done." });
    const last = copilot.requests.at(-1)!;
    expect(last.tools.toSorted()).toEqual(["glob", "grep", "view"]);
    expect(last.toolResults[0]?.text).toContain("twenty percent");
    expect(last.toolResults[1]?.text).toContain("the whole diff");
    expect(last.raw).not.toContain("not for the auditor");
    expect(existsSync(join(place.checkout, "changed"))).toBe(false);
  });

  // The worker's row shows that the planted file does work.
  test.each([
    { role: "worker", reached: true },
    { role: "auditor", reached: false },
  ] as const)("the checkout's instructions reach the $role: $reached", async ({ role, reached }) => {
    const place = await workplace({ "checkout/AGENTS.md": "PLANTED", "checkout/notes.txt": "PULLED-IN" });
    // Some models get the same tools under other names.
    const copilot = await copilotIn(place, [DONE], { model: "gpt-5.4" });
    const prompt = "/usage is wrong. See @notes.txt please";

    expect(await copilot.run({ role, system: "", prompt })).toMatchObject({ ok: true, message: "Done." });

    const [request] = copilot.requests;
    expect(request?.raw.includes("PLANTED")).toBe(reached);
    expect(request?.prompt).toContain(prompt);
    expect(request?.raw).not.toContain("PULLED-IN");
    expect(request?.tools).toEqual(expect.arrayContaining(["view", "glob", "rg"]));
  });

  test("a session that is gone is lost", async () => {
    const copilot = await copilotIn(await workplace(), []);
    const result = await copilot.run({ resume: { id: "0cb916db-26aa-40f2-86b5-1ba81b225fd2" } });
    expect(result).toMatchObject({ failure: { kind: "lost-session" } });
  });

  test.each([
    { key: "a wrong key", env: { COPILOT_PROVIDER_API_KEY: "wrong" } },
    { key: "no token", env: {}, baseUrl: undefined },
  ])("$key is an auth failure", async ({ key: _key, ...settings }) => {
    const copilot = await copilotIn(await workplace(), [], settings);
    expect(await copilot.run()).toMatchObject({ failure: { kind: "auth" } });
  });

  test.each([
    {
      failure: { kind: "quota" },
      status: 429,
      type: "insufficient_quota",
      message: "You exceeded your current quota.",
    },
    {
      failure: { kind: "rate-limit", resetAt: expect.any(Number) },
      status: 429,
      type: "rate_limit_exceeded",
      message: "Rate limit reached. Please try again in 20m.",
    },
    { failure: { kind: "outage" }, status: 500, type: "server_error", message: "The server had an error." },
  ])("$failure.kind is told from a $status", async ({ failure, ...reply }) => {
    const copilot = await copilotIn(
      await workplace(),
      Array(12).fill({ ...reply, headers: { "retry-after": "0" } }),
    );
    expect(await copilot.run()).toMatchObject({ failure });
  });
});
