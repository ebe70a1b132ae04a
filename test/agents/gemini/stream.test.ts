import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GeminiStream } from "../../../src/agents/gemini/stream.js";
import { replay } from "../replay.js";

/** What the Gemini CLI 0.72.0 printed against the scripted model, with its paths shortened. */
function recorded(file: string) {
  return readFileSync(new URL(`recorded/${file}`, import.meta.url), "utf8").trimEnd();
}

const report = recorded("report.jsonl").split("\n");

function replayFailure(name: string, code: number) {
  const lines = recorded(`${name}.jsonl`).split("\n");
  return replay(new GeminiStream(), lines, { kind: "exit", code }, recorded(`${name}.stderr.txt`)).result;
}

test("a run gives its session, tools, text and usage, whatever garbage is around them", () => {
  const garbage = ["", "{", "{x}", "null", '{"type":"result"}', "\ufffd"];
  const { events, result } = replay(new GeminiStream(), [...garbage, ...report, ...garbage]);
  const usage = { inputTokens: 400, cachedTokens: 0, outputTokens: 80, usd: null };
  const id = "4b96bd6e-68de-4c13-82d9-8a4e61255e4b";
  expect(result).toEqual({ ok: true, message: "Added the tax.", usage, session: { id } });
  expect(events).toEqual([
    { type: "session", id },
    { type: "tool", name: "write_file", input: '{"file_path":"/checkout/tax.txt","content":"20%"}' },
    { type: "tool-result", text: "", failed: false },
    { type: "tool", name: "mcp_lab_ping", input: "{}" },
    { type: "tool-result", text: "pa$sword", failed: false },
    { type: "tool", name: "read_file", input: '{"file_path":"missing.txt"}' },
    { type: "tool-result", text: "File not found: /checkout/missing.txt", failed: true },
    { type: "text", text: "Added the tax." },
    { type: "usage", usage },
  ]);
});

test("the final message is the fragments after the last tool, joined", () => {
  const fragment = report.at(-2)!;
  const lines = [fragment, ...report.slice(0, -1), fragment, report.at(-1)!];
  expect(replay(new GeminiStream(), lines).result).toMatchObject({ message: "Added the tax.".repeat(2) });
});

test("a message is not final without a result", () => {
  expect(replay(new GeminiStream(), report.slice(0, -1)).result).toMatchObject({
    failure: { kind: "crash", summary: expect.stringContaining("no final message") },
  });
});

test.each([
  ["wrong-key", 144, "auth"],
  ["daily-quota", 173, "quota"],
  ["overloaded", 247, "outage"],
])("%s, with exit code %i or 0, is a failure of kind %s", (name, code, kind) => {
  expect(replayFailure(name, code)).toMatchObject({ failure: { kind } });
  expect(replayFailure(name, 0)).toMatchObject({ failure: { kind } });
});

test("a per-minute limit is a rate limit with a reset time, though it is worded as a quota", () => {
  expect(replayFailure("rate-limit", 173)).toMatchObject({
    failure: { kind: "rate-limit", resetAt: expect.any(Number) },
  });
});

test.each([
  ["no-key", 41, "auth"],
  ["lost-session", 42, "lost-session"],
])("%s stops it before any event, with exit code %i, as %s", (name, code, kind) => {
  const { result } = replay(new GeminiStream(), [], { kind: "exit", code }, recorded(`${name}.stderr.txt`));
  expect(result).toMatchObject({ failure: { kind } });
});
