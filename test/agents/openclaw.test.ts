import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { OpenclawReport } from "../../src/agents/openclaw/report.js";
import { agentSchema } from "../../src/config/schema/agents.js";
import { workplace } from "./workplace.js";

function recorded(name: string) {
  return readFileSync(join(import.meta.dirname, `recorded/openclaw/${name}.txt`), "utf8");
}

function read(output: string) {
  const report = new OpenclawReport();
  const events = output.split("\n").flatMap((line) => report.read(line));
  return { events, conclusion: report.conclude() };
}

describe("OpenClaw's recorded output", () => {
  test("gives the tools, the message and the tokens, whatever is printed around it", () => {
    expect(read(`a warning\n{\n${recorded("report")}{\n"ok": 1\n}\n`)).toEqual({
      events: [
        { type: "tool", name: "read", input: "" },
        { type: "text", text: "Added the tax." },
        { type: "usage", usage: { inputTokens: 200, cachedTokens: 0, outputTokens: 40, usd: null } },
      ],
      conclusion: { message: "Added the tax." },
    });
  });

  test.each(["auth", "quota", "rate-limit", "outage"])("is classed as %s", (failure) => {
    expect(read(recorded(failure)).conclusion).toMatchObject({ failure });
  });

  test("is not kept if it grows without end", () => {
    const padding = `${" ".repeat(1024 * 1024)}\n`.repeat(5);
    expect(read(recorded("report").replace("\n", `\n${padding}`)).conclusion).toBeUndefined();
  });
});

describe("the openclaw agent", () => {
  const environment = { ANTHROPIC_API_KEY: "for-anthropic", OPENAI_API_KEY: "for-openai" };

  async function runMute(config: object, options = {}) {
    const place = await workplace({ openclaw: "#!/bin/sh\n" });
    const agent = agentSchema.parse({ kind: "openclaw", command: [join(place.root, "openclaw")], ...config });
    return { result: await place.run(agent, { environment, ...options }), started: place.started };
  }

  test.each([
    [{ model: "anthropic/a" }, { ANTHROPIC_API_KEY: "for-anthropic" }],
    [{ model: "anthropic/a", baseUrl: "https://example.com/v1" }, { OPENAI_API_KEY: "for-openai" }],
    [{ model: "other/a" }, {}],
  ])("with %j gets only the key of its provider, and fails if it prints nothing", async (config, keys) => {
    const env = { OPENCLAW_CONFIG_PATH: "repo", OPENAI_BASE_URL: "repo" };
    const { result, started } = await runMute(config, { env, relays: false });
    expect(started[0]!.env).toEqual({
      ...keys,
      OPENAI_BASE_URL: config.baseUrl,
      OPENCLAW_NO_AUTO_UPDATE: "1",
    });
    expect(result).toMatchObject({ failure: { kind: "crash" } });
  });

  test("says at once that it cannot resume", async () => {
    const { result, started } = await runMute({ model: "openai/a" }, { resume: { id: "old" } });
    expect(result).toMatchObject({ failure: { kind: "lost-session" } });
    expect(started).toEqual([]);
  });
});
