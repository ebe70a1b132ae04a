import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CodexStream } from "../../../src/agents/codex/stream.js";
import { replay } from "../replay.js";

/** What Codex 0.177.3 printed against the scripted model. */
function recorded(name: string) {
  return readFileSync(new URL(`recorded/${name}.jsonl`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
}

test("a run gives its session, tools, text and usage, whatever garbage is around them", () => {
  const garbage = ["", "{", "{x}", "null", '{"type":"turn.failed"}', "\ufffd"];
  const { events, result } = replay(new CodexStream(), [...garbage, ...recorded("report"), ...garbage]);
  const usage = { inputTokens: 210, cachedTokens: 90, outputTokens: 60, usd: null };
  expect(result).toEqual({ ok: true, message: "Done.", usage, session: { id: expect.any(String) } });
  expect(events.slice(1)).toEqual([
    { type: "tool", name: "apply_patch", input: "add /checkout/tax.txt" },
    { type: "tool-result", text: "completed", failed: false },
    { type: "tool", name: "shell", input: expect.stringContaining("cat tax.txt") },
    { type: "tool-result", text: "20%\n", failed: false },
    { type: "text", text: "Done." },
    { type: "usage", usage },
  ]);
});

test("a resumed session's earlier tokens are left out", () => {
  const earlier = { inputTokens: 200, cachedTokens: 10, outputTokens: 15, usd: null };
  const { result } = replay(new CodexStream(earlier), recorded("report"));
  expect(result.usage).toEqual({ inputTokens: 10, cachedTokens: 80, outputTokens: 45, usd: null });
});

test.each([
  ["wrong-key", "auth"],
  ["usage-limit", "quota"],
  ["rate-limit", "rate-limit"],
  ["server-error", "outage"],
])("%s is a failure of kind %s, even with exit 0", (name, kind) => {
  expect(replay(new CodexStream(), recorded(name)).result).toMatchObject({ failure: { kind } });
});

test("a message is not final until the turn completes", () => {
  const { result } = replay(new CodexStream(), recorded("report").slice(0, -1));
  expect(result).toMatchObject({
    failure: { kind: "crash", summary: expect.stringContaining("no final message") },
  });
});

test("a session id that could pass for a flag is not kept", () => {
  const { result } = replay(new CodexStream(), ['{"type":"thread.started","thread_id":"--last"}']);
  expect(result.session).toBeUndefined();
});
