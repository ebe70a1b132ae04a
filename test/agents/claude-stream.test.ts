import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ClaudeStream } from "../../src/agents/claude/stream.js";
import type { Ending } from "../../src/sandbox/process.js";
import { replay } from "./replay.js";

/** What Claude Code 2.1.358 printed against the scripted model, without its `init` event. */
function recorded(name: string) {
  return readFileSync(new URL(`recorded/${name}.jsonl`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
}

function outcome(lines: string[], ending: Ending = { kind: "exit", code: 0 }, stderr = "") {
  return replay(new ClaudeStream(), lines, ending, stderr).result;
}

test.each(["report", "partial-messages"])("the result of %s is the final message", (name) => {
  expect(outcome(recorded(name))).toMatchObject({ ok: true, message: "Done." });
});

test("structured output wins over the text beside it", () => {
  const events = recorded("verdict");
  const result = JSON.stringify({ ...JSON.parse(events.at(-1)!), result: "All done!" });
  expect(outcome([...events.slice(0, -1), result])).toMatchObject({
    ok: true,
    message: JSON.stringify({ auditId: "a1", pass: false, criteria: [], gaps: ["No tests"] }),
  });
});

test.each([
  ["wrong-key", "auth", "Invalid API key"],
  ["no-key", "auth", "Not logged in"],
  ["no-credit", "quota", "Credit balance is too low"],
  ["rate-limit", "rate-limit", "Too many requests"],
  ["overloaded", "outage", "529"],
  ["connection-refused", "outage", "ECONNREFUSED"],
  ["invalid-verdicts", "crash", "valid structured output"],
])("%s is a failure of kind %s, whatever the exit code", (name, kind, detail) => {
  for (const code of [0, 1]) {
    expect(outcome(recorded(name), { kind: "exit", code })).toMatchObject({
      ok: false,
      failure: { kind, summary: expect.stringContaining(detail) },
    });
  }
});

test("lines that are no event are passed over", () => {
  const garbage = ["", "warning: x", "{", "null", '{"type":"result"}', '{"type":"new"}', "\ufffd"];
  expect(outcome([...garbage, ...recorded("report"), ...garbage])).toMatchObject({
    ok: true,
    message: "Done.",
  });
});

test("exit 0 without a result is a failure", () => {
  expect(outcome(recorded("report").slice(0, -1))).toMatchObject({
    failure: { kind: "crash", summary: "exited with code 0 but gave no final message" },
  });
});

test("a good result does not excuse a bad exit", () => {
  expect(outcome(recorded("verdict"), { kind: "exit", code: 3 })).toMatchObject({
    failure: { kind: "crash", summary: "exited with code 3" },
  });
});

test("a failure shows what the agent last did and its stderr, not raw events", () => {
  const silence = { kind: "silence", afterMs: 600_000 } as const;
  expect(outcome(recorded("report").slice(0, -1), silence, "out of memory\n")).toMatchObject({
    failure: { kind: "silence", output: 'Bash {"command":"echo hello"}\nDone.\nout of memory' },
  });
});

test("events give the tools, the text and the running usage, and last the cost of this run alone", () => {
  const { events } = replay(new ClaudeStream(0.001), recorded("report"));
  expect(events).toEqual([
    { type: "tool", name: "Bash", input: '{"command":"echo hello"}' },
    { type: "usage", usage: { inputTokens: 100, cachedTokens: 0, outputTokens: 1, usd: null } },
    { type: "tool-result", text: "hello", failed: false },
    { type: "text", text: "Done." },
    { type: "usage", usage: { inputTokens: 200, cachedTokens: 0, outputTokens: 2, usd: null } },
    {
      type: "usage",
      usage: { inputTokens: 200, cachedTokens: 0, outputTokens: 40, usd: expect.closeTo(0.0006, 6) },
    },
  ]);
});
