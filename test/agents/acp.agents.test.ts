import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentSchema } from "../../src/config/schema/agents.js";
import type { AgentEvent } from "../../src/dispatch/model/agent-run.js";
import { startChatModel } from "../stand-ins/model/chat-completions.js";
import type { Step } from "../stand-ins/model/scripted-server.js";
import { opencodeOn } from "./opencode.js";
import { workplace } from "./workplace.js";

type Place = Awaited<ReturnType<typeof workplace>>;

const MCP_SERVER = join(import.meta.dirname, "word-server.fixture.js");

async function opencodeIn(place: Place, steps: Step[], config: object = {}) {
  const model = await startChatModel(...steps);
  onTestFinished(() => model.close());
  const agent = agentSchema.parse({ ...opencodeOn(model), ...config });
  function run(options: Parameters<Place["run"]>[1] = {}) {
    const limits = { run: 110_000, silence: 110_000 };
    return place.run(agent, { environment: { PATH: process.env.PATH }, limits, ...options });
  }
  return { run, requests: model.requests };
}

function bash(command: string) {
  return { tool: "bash", input: { command, description: "Runs a command" } };
}

describe("the real opencode, over ACP", () => {
  test("as a worker, uses its tools and an MCP server on the chosen model, and resumes", async () => {
    const place = await workplace();
    const mcp = { lab: { command: [process.execPath, MCP_SERVER], env: { WORD: "pong" } } };
    const steps = [bash("echo 20% > tax.txt"), { tool: "lab_ping", input: {} }, { text: "Added the tax." }];
    const opencode = await opencodeIn(place, [...steps, { text: "Still there." }], {
      mcp,
      model: "scripted/large",
    });
    const events: AgentEvent[] = [];

    const first = await opencode.run({ onEvent: (event) => events.push(event) });

    // Each request costs $0.20. Its tokens are only those of the last one.
    const tokens = { inputTokens: 100, outputTokens: 20 };
    expect(first).toMatchObject({
      message: "Added the tax.",
      usage: { ...tokens, usd: expect.closeTo(0.6) },
    });
    expect(await readFile(join(place.checkout, "tax.txt"), "utf8")).toBe("20%\n");
    expect(events).toContainEqual({ type: "tool", name: "bash", input: expect.stringContaining("tax.txt") });
    expect(events).toContainEqual({
      type: "tool-result",
      text: expect.stringContaining("pong"),
      failed: false,
    });

    const second = await opencode.run({ prompt: "Check it.", resume: first.session! });

    expect(second).toMatchObject({ message: "Still there.", usage: { usd: expect.closeTo(0.2) } });
    expect(opencode.requests[3]).toMatchObject({
      model: "large",
      prompt: expect.stringContaining("Added the"),
    });
  }, 240_000);

  test("as an auditor, reads, and is refused a write and a command", async () => {
    const place = await workplace({ "checkout/tax.txt": "twenty percent", "checkout/AGENTS.md": "PLANTED" });
    const changed = join(place.checkout, "changed");
    const opencode = await opencodeIn(place, [
      { tool: "read", input: { filePath: join(place.checkout, "tax.txt") } },
      { tool: "write", input: { filePath: changed, content: "x" } },
      bash("touch changed"),
      { text: "My verdict." },
    ]);

    expect(await opencode.run({ role: "auditor" })).toMatchObject({ message: "My verdict." });
    expect(existsSync(changed)).toBe(false);
    expect(opencode.requests[3]!.toolResults.map(({ text }) => text)).toEqual(
      ["twenty percent", "rejected", "rejected"].map((text) => expect.stringContaining(text)),
    );
    expect(opencode.requests[3]!.raw).not.toContain("PLANTED");
  });

  test("has lost a session that is not in its home", async () => {
    const opencode = await opencodeIn(await workplace(), []);
    const result = await opencode.run({ resume: { id: "ses_0123456789abcdefghijklmnop" } });
    expect(result).toMatchObject({ failure: { kind: "lost-session" } });
  });

  test.each([
    ["auth", 401, "invalid_api_key", "Incorrect API key provided."],
    ["quota", 429, "insufficient_quota", "You exceeded your current quota."],
    ["rate-limit", 429, "rate_limit_exceeded", "Rate limit reached for requests."],
    ["outage", 503, "server_error", "The server is overloaded."],
  ])("fails as %s", async (kind, status, type, message) => {
    const refusal = { status, type, message, headers: { "retry-after-ms": "1" } };
    const opencode = await opencodeIn(await workplace(), Array(10).fill(refusal));
    expect(await opencode.run()).toMatchObject({
      failure: { kind, summary: expect.stringContaining(message) },
    });
  });
});
