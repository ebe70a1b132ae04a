import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CopilotStream } from "../../../src/agents/copilot/stream.js";
import { readTotals } from "../../../src/agents/copilot/usage.js";
import { replay } from "../replay.js";

/** What the Copilot CLI 1.0.102 wrote against the scripted model, with its paths shortened. */
function recorded(file: string) {
  return readFileSync(new URL(`recorded/${file}`, import.meta.url), "utf8").trimEnd();
}

const lines = (name: string) => recorded(`${name}.jsonl`).split("\n");
const stream = () => new CopilotStream("given-id");

test("a run gives its session, tools and text, whatever garbage is around them", () => {
  const garbage = ["", "{", "{x}", "null", '{"type":"session.error"}', "\ufffd"];
  const { events, result } = replay(stream(), [...garbage, ...lines("report"), ...garbage]);
  expect(result).toEqual({ ok: true, message: "Added the tax.", session: { id: "given-id" } });
  expect(events).toEqual([
    { type: "session", id: "given-id" },
    { type: "tool", name: "create", input: '{"path":"/checkout/tax.txt","file_text":"20%"}' },
    { type: "tool-result", text: "Created file /checkout/tax.txt with 3 characters", failed: false },
    { type: "tool", name: "lab-ping", input: "{}" },
    { type: "tool-result", text: "pa$sword", failed: false },
    { type: "text", text: "Added the tax." },
  ]);
});

test("the usage file gives the tokens, and one that is cut short leaves them unknown", () => {
  const file = recorded("usage.txt");
  expect(readTotals(file)).toEqual({ inputTokens: 300, cachedTokens: 0, outputTokens: 60, usd: null });
  expect(readTotals(file.slice(0, -1))).toBeUndefined();
});

test("a message is not final without a result", () => {
  expect(replay(stream(), lines("report").slice(0, -1)).result).toMatchObject({
    failure: { kind: "crash", summary: expect.stringContaining("no final message") },
  });
});

test.each([
  ["wrong-key", { kind: "auth" }],
  ["no-credit", { kind: "quota" }],
  ["rate-limit", { kind: "rate-limit", resetAt: expect.any(Number) }],
  ["server-error", { kind: "outage" }],
])("%s is a failure, even with exit 0", (name, failure) => {
  expect(replay(stream(), lines(name)).result).toMatchObject({ failure });
});

test("an error does not count once the model has answered", () => {
  const { result } = replay(stream(), [...lines("server-error").slice(0, -1), ...lines("report")]);
  expect(result).toMatchObject({ ok: true, message: "Added the tax." });
});

test.each([
  ["no-token", "auth"],
  ["lost-session", "lost-session"],
])("%s stops it before any event, as %s", (name, kind) => {
  const { result } = replay(stream(), [], { kind: "exit", code: 1 }, recorded(`${name}.stderr.txt`));
  expect(result).toMatchObject({ failure: { kind } });
});
