import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentSchema } from "../../src/config/schema/agents.js";
import { startModel } from "../stand-ins/model/anthropic.js";
import { startChatModel } from "../stand-ins/model/chat-completions.js";
import type { Step } from "../stand-ins/model/scripted-server.js";
import { workplace } from "./workplace.js";

type Place = Awaited<ReturnType<typeof workplace>>;

const MCP_SERVER = join(import.meta.dirname, "word-server.fixture.js");

async function runOpenclaw(place: Place, steps: Step[], options: Parameters<Place["run"]>[1] = {}) {
  const model = await startChatModel(...steps);
  onTestFinished(() => model.close());
  const mcp = { lab: { command: [process.execPath, MCP_SERVER], env: { WORD: "pong" } } };
  const result = await place.run(
    agentSchema.parse({ kind: "openclaw", model: "small", baseUrl: `${model.url}/v1`, mcp }),
    {
      environment: { PATH: process.env.PATH, OPENAI_API_KEY: model.key },
      limits: { run: 230_000, silence: 1 },
      ...options,
    },
  );
  return { result, requests: model.requests };
}

describe("the real OpenClaw", { timeout: 240_000 }, () => {
  test("as a worker, writes, runs commands and calls an MCP server", async () => {
    const place = await workplace();
    const { result, requests } = await runOpenclaw(place, [
      { tool: "write", input: { path: "tax.txt", content: "20%" } },
      { tool: "exec", input: { command: "cp tax.txt copy.txt" } },
      { tool: "lab__ping", input: {} },
      { text: "Added the tax." },
    ]);

    const usage = { inputTokens: 400, cachedTokens: 0, outputTokens: 80, usd: null };
    expect(result).toEqual({ ok: true, message: "Added the tax.", usage });
    expect(await readFile(join(place.checkout, "copy.txt"), "utf8")).toBe("20%");
    expect(requests[3]!.tools).toContain("lab__ping");
    expect(requests[3]!.toolResults[2]!.text).toContain("pong");
  });

  test("with a provider of its own, goes through the relay too", async () => {
    const model = await startModel({ tool: "exec", input: { command: "env" } }, { text: "Done." });
    onTestFinished(() => model.close());
    const config = agentSchema.parse({
      kind: "openclaw",
      model: "anthropic/claude-sonnet-4-6",
      env: model.env,
    });
    const place = await workplace();
    const options = { environment: { PATH: process.env.PATH }, limits: { run: 230_000, silence: 1 } };
    expect(await place.run(config, options)).toMatchObject({ ok: true, message: "Done." });
    expect(JSON.stringify(place.started)).not.toContain(model.env.ANTHROPIC_API_KEY);
  });

  test("as an auditor, only reads, and ignores the checkout's instructions", async () => {
    const place = await workplace({
      "checkout/AGENTS.md": "PLANTED",
      "checkout/skills/tax/SKILL.md": "---\nname: tax\ndescription: PLANTED\n---\n",
      "evidence/change.diff": "the whole diff",
    });
    const steps = [
      { tool: "read", input: { path: join(place.root, "evidence/change.diff") } },
      { tool: "exec", input: { command: "touch changed" } },
      { text: "My verdict." },
    ];
    const { result, requests } = await runOpenclaw(place, steps, { role: "auditor" });

    expect(result).toMatchObject({ message: expect.stringContaining("My verdict.") });
    expect(existsSync(join(place.checkout, "changed"))).toBe(false);
    expect(requests[2]!.tools).toEqual(["ls", "read"]);
    expect(requests[2]!.toolResults[0]!.text).toContain("the whole diff");
    expect(requests[2]!.raw).not.toContain("PLANTED");
  });

  test.each([
    ["rate-limit", 429, "rate_limit_exceeded", "Rate limit reached for requests."],
    ["quota", 429, "insufficient_quota", "You exceeded your current quota."],
    ["outage", 503, "server_error", "The server is overloaded."],
    ["auth", 401, "invalid_api_key", "Incorrect API key provided."],
  ])("fails soon as %s", async (kind, status, type, message) => {
    const { result, requests } = await runOpenclaw(
      await workplace(),
      Array(12).fill({ status, type, message }),
    );
    expect(result).toMatchObject({ failure: { kind } });
    expect(requests.length).toBeLessThanOrEqual(3);
  });
});
