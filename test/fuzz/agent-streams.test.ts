import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { Updates } from "../../src/agents/acp/updates.js";
import { ClaudeStream } from "../../src/agents/claude/stream.js";
import { parseJsonLine } from "../../src/agents/cli/json-line.js";
import { CodexStream } from "../../src/agents/codex/stream.js";
import { CopilotStream } from "../../src/agents/copilot/stream.js";
import { GeminiStream } from "../../src/agents/gemini/stream.js";
import { OpenclawReport } from "../../src/agents/openclaw/report.js";
import type { AgentEvent } from "../../src/dispatch/model/agent-run.js";
import { usageSchema } from "../../src/dispatch/model/usage.js";
import { fuzz, mutated } from "./support.js";

const RECORDED = join(import.meta.dirname, "../agents/recorded");
const error = { message: "429: rate limit, try again in 5s" };
const mcp = { type: "mcp_tool_call", server: "s", tool: "t", arguments: "ANY", error, status: "failed" };

const READERS = [
  {
    name: "Claude Code",
    open: () => new ClaudeStream(),
    samples: [
      ...readdirSync(RECORDED)
        .filter((name) => name.endsWith(".jsonl"))
        .map((name) => JSON.parse(readFileSync(join(RECORDED, name), "utf8").trim().split("\n").at(-1)!)),
      { type: "system", subtype: "init", session_id: "s" },
      {
        type: "assistant",
        message: {
          id: "m",
          usage: { input_tokens: 1 },
          content: [{ text: "a" }, { name: "t", input: "ANY" }],
        },
      },
      { type: "user", message: { content: [{ type: "tool_result", content: [{ text: "a" }] }] } },
      { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1 } },
      { type: "result", subtype: "success", is_error: false, structured_output: "ANY" },
    ],
  },
  {
    name: "Codex",
    open: () => new CodexStream(),
    samples: [
      { type: "thread.started", thread_id: "s" },
      { type: "item.started", item: mcp },
      { type: "item.completed", item: mcp },
      { type: "item.completed", item: { type: "agent_message", text: "a" } },
      { type: "turn.failed", error },
      { type: "turn.completed", usage: { input_tokens: 5, cached_input_tokens: 2, output_tokens: 1 } },
    ],
  },
  {
    name: "Gemini CLI",
    open: () => new GeminiStream(),
    samples: [
      { type: "message", role: "assistant", content: "a" },
      { type: "tool_use", tool_name: "t", parameters: "ANY" },
      { type: "tool_result", status: "error", output: "a", error },
      { type: "result", status: "error", error },
      {
        type: "result",
        status: "success",
        stats: { total_tokens: 6, input_tokens: 5, output_tokens: 1, cached: 2 },
      },
    ],
  },
  {
    name: "Copilot CLI",
    open: () => new CopilotStream("s"),
    samples: [
      { type: "assistant.message", data: { content: "a" } },
      { type: "tool.execution_start", data: { toolName: "t", arguments: "ANY" } },
      { type: "tool.execution_complete", data: { success: false, result: { content: "a" }, error } },
      { type: "session.error", data: { errorType: "query", statusCode: 429, ...error } },
      { type: "result", exitCode: 0 },
    ],
  },
  {
    name: "OpenClaw",
    open: () => new OpenclawReport(),
    indent: 2,
    samples: [
      {
        ok: true,
        status: "ok",
        final: "a",
        usage: { input: 5, cacheWrite: 1 },
        costUsd: 1,
        toolSummary: { tools: ["t"] },
      },
      { ok: false, status: "error", final: "", error },
    ],
  },
];

const DEEP = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;

/** Damaged events, some cut short or with vast numbers. Where a model chooses the value, it may be nested beyond any stack. */
function streamOf(samples: unknown[], indent?: number) {
  const event = fc
    .tuple(fc.oneof(...samples.map(mutated)), fc.nat(9), fc.nat(9))
    .map(([value, cut, excess]) =>
      (JSON.stringify(value, null, indent) ?? "")
        .slice(0, cut === 9 ? -5 : undefined)
        .replace('"ANY"', excess === 9 ? DEEP : '{"a":1}')
        .replaceAll(/(?<=": ?)\d+/g, (digits) => (excess === 8 ? "1e308" : digits)),
    );
  return fc.array(event, { maxLength: 6 }).map((events) => events.join("\n").split("\n"));
}

/** Usage is stored with the dispatch, which could not be opened again if it broke the schema. */
function expectSound(events: AgentEvent[]) {
  const isSound = (event: AgentEvent) =>
    event.type === "usage"
      ? usageSchema.safeParse(event.usage).success
      : Object.values(event).every((value) => typeof value === "string" || typeof value === "boolean");
  expect(events.filter((event) => !isSound(event))).toEqual([]);
}

test.each(READERS)("a damaged stream from $name gives sound events", ({ open, samples, indent }) => {
  fuzz(streamOf(samples, indent), 120, (lines) => {
    const reader = open();
    expectSound(lines.flatMap((line) => reader.read(line)));
    const conclusion = reader.conclude({ ending: { kind: "exit", code: 0 }, stderr: "" });
    expect(conclusion && "message" in conclusion ? conclusion.message : "").toBeTypeOf("string");
  });
});

test("damaged ACP updates give sound events", () => {
  const samples = [
    { sessionUpdate: "agent_message_chunk", messageId: "m", content: { text: "a" } },
    { sessionUpdate: "usage_update", cost: { amount: 1, currency: "USD" } },
    { sessionUpdate: "tool_call", toolCallId: "c", kind: "read", title: "t", rawInput: "ANY" },
    {
      sessionUpdate: "tool_call_update",
      toolCallId: "c",
      status: "completed",
      content: [{ content: { text: "a" } }],
    },
  ];
  fuzz(streamOf(samples), 120, (lines) => {
    const events: AgentEvent[] = [];
    const updates = new Updates(
      (event) => events.push(event),
      (usd) => expect(usd).toBeGreaterThan(0),
    );
    for (const line of lines) updates.read(parseJsonLine(z.unknown(), line));
    updates.endTurn();
    expectSound(events);
  });
});
