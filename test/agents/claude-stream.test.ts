import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ClaudeStream } from "../../src/agents/claude-stream.js";
import type { Ending } from "../../src/workspace/process.js";

/** What Claude Code 2.1.358 printed against the scripted model, without its `init` event. */
function recorded(name: string) {
  return readFileSync(new URL(`recorded/${name}.jsonl`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
}

function outcome(lines: string[], ending: Ending = { kind: "exit", code: 0 }, stderr = "") {
  const stream = new ClaudeStream();
  for (const line of lines) stream.read(line);
  return stream.outcome({ ending, tail: `${lines.join("\n").slice(-2000)}\n${stderr}` });
}

test.each(["report", "partial-messages"])("the result of %s is the final message", (name) => {
  expect(outcome(recorded(name))).toEqual({ ok: true, message: "Done." });
});

test("structured output wins over the text beside it", () => {
  const events = recorded("verdict");
  const result = JSON.stringify({ ...JSON.parse(events.at(-1)!), result: "All done!" });
  expect(outcome([...events.slice(0, -1), result])).toEqual({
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
  expect(outcome([...garbage, ...recorded("report"), ...garbage])).toEqual({ ok: true, message: "Done." });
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
    failure: { kind: "timeout", output: 'Bash {"command":"echo hello"}\nDone.\nout of memory' },
  });
});
