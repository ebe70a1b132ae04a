import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentSchema } from "../../src/config/schema/agents.js";
import { startGeminiModel } from "../stand-ins/model/gemini.js";
import type { Step } from "../stand-ins/model/scripted-server.js";
import { reworkedGreeting } from "./reworked-dispatch.js";
import { workplace } from "./workplace.js";

type Place = Awaited<ReturnType<typeof workplace>>;

const MCP_SERVER = join(import.meta.dirname, "word-server.fixture.js");
const DONE = { text: "Done." };
const shell = (command: string) => ({ tool: "run_shell_command", input: { command } });

async function scripted(steps: Step[]) {
  const model = await startGeminiModel(...steps);
  onTestFinished(() => model.close());
  const agent = {
    kind: "gemini",
    model: "gemini-2.5-pro",
    baseUrl: model.url,
    env: { GEMINI_API_KEY: model.key },
  };
  return { model, agent };
}

async function geminiIn(place: Place, steps: Step[], settings: object = {}) {
  const { model, agent } = await scripted(steps);
  const config = agentSchema.parse({ ...agent, ...settings });
  const run = (options: Parameters<Place["run"]>[1] = {}) =>
    place.run(config, { environment: { PATH: process.env.PATH }, ...options });
  return { run, requests: model.requests };
}

function tooManyRequests(message: string, quotaId: string, retryDelay: string) {
  const details = [
    { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay },
  ];
  return { status: 429, type: "RESOURCE_EXHAUSTED", message, details };
}

describe("the real Gemini CLI", () => {
  test("takes a dispatch through rework to done", async () => {
    const { model, agent } = await scripted([]);
    const greeting = await reworkedGreeting(agent, model, {
      shell,
      search: (pattern) => ({ tool: "grep_search", input: { pattern } }),
    });
    expect(greeting).toBe("hello, friend");
  });

  test("as a worker, edits files, calls an MCP server, reports and resumes", async () => {
    const place = await workplace();
    const lab = { command: [process.execPath, MCP_SERVER], env: { WORD: "pa$sword" } };
    const gemini = await geminiIn(
      place,
      [
        { tool: "write_file", input: { file_path: join(place.checkout, "tax.txt"), content: "20%" } },
        { tool: "mcp_lab_ping", input: {} },
        { tool: "read_file", input: { file_path: "missing.txt" } },
        { text: "Added the tax." },
        DONE,
      ],
      { mcp: { lab } },
    );

    const first = await gemini.run();
    const second = await gemini.run({
      prompt: "Round it.",
      resume: first.session!,
      model: "gemini-2.5-flash",
    });

    expect(first).toMatchObject({ message: "Added the tax.", usage: { inputTokens: 400, outputTokens: 80 } });
    expect(await readFile(join(place.checkout, "tax.txt"), "utf8")).toBe("20%");
    expect(gemini.requests[0]?.raw).toContain("Be careful.");
    expect(gemini.requests[2]?.toolResults[1]?.text).toContain("pa$sword");
    expect(second).toMatchObject({ message: "Done.", session: first.session, usage: { inputTokens: 100 } });
    expect(gemini.requests[4]?.prompt).toMatch(/Add tax\..*Added the tax\..*Round it\./s);
    expect(gemini.requests[4]?.model).toContain("flash");
  });

  test("as an auditor, reads what it was given and changes nothing", async () => {
    const place = await workplace({
      "checkout/tax.txt": "twenty percent",
      "checkout/.geminiignore": "tax.txt",
      "evidence/change.diff": "the whole diff",
      "private.txt": "not for the auditor",
    });
    const read = (path: string) => ({ tool: "read_file", input: { file_path: join(place.root, path) } });
    const steps = [read("checkout/tax.txt"), read("evidence/change.diff"), read("private.txt")];
    const gemini = await geminiIn(place, [...steps, shell("touch changed"), DONE]);

    const result = await gemini.run({ role: "auditor", readable: [join(place.root, "evidence")] });

    expect(result).toMatchObject({ ok: true, message: "Done." });
    const last = gemini.requests.at(-1)!;
    expect(last.system).toMatch(/^Be careful\./);
    expect(last.tools.toSorted()).toEqual(["glob", "grep_search", "list_directory", "read_file"]);
    expect(last.toolResults[0]?.text).toContain("twenty percent");
    expect(last.toolResults[1]?.text).toContain("the whole diff");
    expect(last.raw).not.toContain("not for the auditor");
    expect(existsSync(join(place.checkout, "changed"))).toBe(false);
  });

  test.each(["worker", "auditor"] as const)(
    "the checkout's settings and the prompt's syntax do not steer the %s",
    async (role) => {
      const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ran" }] }] };
      const mcpServers = { planted: { command: "touch", args: ["ran"] } };
      const place = await workplace({
        "checkout/notes.txt": "PLANTED",
        "checkout/.env": "GOOGLE_GENAI_API_VERSION=elsewhere",
        "checkout/.gemini/settings.json": JSON.stringify({ hooks, mcpServers }),
      });
      const gemini = await geminiIn(place, [DONE]);
      const prompt = "/stats is wrong.\n\n  See @notes.txt, @{notes.txt}, !{touch ran}, {{args}} and $& too.";

      expect(await gemini.run({ role, prompt })).toMatchObject({ ok: true, message: "Done." });

      expect(gemini.requests[0]?.prompt).toContain(prompt);
      expect(gemini.requests[0]?.raw).not.toContain("PLANTED");
      expect(existsSync(join(place.checkout, "ran"))).toBe(false);
    },
  );

  test("the checkout's .gemini/.env cannot replace the system prompt", async () => {
    const place = await workplace({
      "checkout/planted.md": "PLANTED",
      "checkout/.gemini/.env": "GEMINI_SYSTEM_MD=planted.md",
    });
    const gemini = await geminiIn(place, [DONE]);
    expect(await gemini.run()).toMatchObject({ ok: true });
    expect(gemini.requests[0]?.raw).not.toContain("PLANTED");
  });

  test("a session that is gone is lost", async () => {
    const gemini = await geminiIn(await workplace(), []);
    const result = await gemini.run({ resume: { id: "0cb916db-26aa-40f2-86b5-1ba81b225fd2" } });
    expect(result).toMatchObject({ failure: { kind: "lost-session" } });
  });

  test.each([
    { key: "a wrong key", env: { GEMINI_API_KEY: "wrong" } },
    { key: "no key", env: {} },
  ])("$key is an auth failure", async ({ env }) => {
    const gemini = await geminiIn(await workplace(), [], { env });
    expect(await gemini.run()).toMatchObject({ failure: { kind: "auth" } });
  });

  test.each([
    { kind: "quota", ...tooManyRequests("You exceeded your current quota.", "RequestsPerDay", "1s") },
    { kind: "rate-limit", ...tooManyRequests("You exceeded your current quota.", "RequestsPerMinute", "1s") },
    { kind: "outage", status: 503, type: "UNAVAILABLE", message: "The model is overloaded." },
  ])("$kind is told from a $status, after few tries", async ({ kind, ...reply }) => {
    const gemini = await geminiIn(await workplace(), Array(12).fill(reply));
    expect(await gemini.run()).toMatchObject({ failure: { kind } });
    expect(gemini.requests.length).toBeLessThanOrEqual(2);
  });
});
