import { z } from "zod";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import type { Usage } from "../../dispatch/model/usage.js";
import type { Ending } from "../../sandbox/process.js";
import { parseJsonLine } from "../cli/json-line.js";
import type { StreamReader } from "../cli/run-cli.js";
import type { Conclusion } from "../cli/run-record.js";
import { tokenCount, tokenUsage, usageSince } from "../cli/usage.js";
import { classifyError } from "../failures.js";

const LOST_SESSION = /no rollout found|no saved session|thread not found/i;

const count = tokenCount.default(0);
const errorSchema = z.object({ message: z.string() });

const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({
    type: z.literal("command_execution"),
    command: z.string(),
    aggregated_output: z.string().default(""),
    status: z.string(),
  }),
  z.object({
    type: z.literal("file_change"),
    changes: z.array(z.object({ path: z.string(), kind: z.string() })),
    status: z.string(),
  }),
  z.object({
    type: z.literal("mcp_tool_call"),
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown().optional(),
    result: z.object({ content: z.array(z.object({ text: z.string().default("") })) }).nullish(),
    error: errorSchema.nullish(),
    status: z.string(),
  }),
]);
type Item = z.infer<typeof itemSchema>;

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal("item.started"), item: itemSchema }),
  z.object({ type: z.literal("item.completed"), item: itemSchema }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("turn.failed"), error: errorSchema }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count }),
  }),
]);

export class CodexStream implements StreamReader {
  /** The session's totals, reported only when a turn completes. */
  totals: Usage | undefined;
  private message = "";
  private failure: string | undefined;

  constructor(private readonly earlier?: Usage) {}

  read(line: string): AgentEvent[] {
    const event = parseJsonLine(eventSchema, line);
    switch (event?.type) {
      case "thread.started":
        return [{ type: "session", id: event.thread_id }];
      case "item.started":
        return started(event.item);
      case "item.completed":
        if (event.item.type === "agent_message") this.message = event.item.text;
        return completed(event.item);
      // Also sent before each retry, so it does not end the run.
      case "error":
        return [{ type: "text", text: event.message }];
      case "turn.failed":
        this.failure = event.error.message;
        return [];
      case "turn.completed": {
        const { usage } = event;
        this.totals = tokenUsage(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens);
        return [{ type: "usage", usage: usageSince(this.earlier, this.totals) }];
      }
      default:
        return [];
    }
  }

  conclude({ ending, stderr }: { ending: Ending; stderr: string }): Conclusion {
    if (this.failure !== undefined) return { failure: classifyError(this.failure), detail: this.failure };
    if (this.totals) return { message: this.message };
    const lost = stderr.split("\n").find((line) => LOST_SESSION.test(line));
    return lost && ending.kind === "exit" ? { failure: "lost-session", detail: lost } : undefined;
  }
}

function started(item: Item): AgentEvent[] {
  if (item.type === "command_execution") return [{ type: "tool", name: "shell", input: item.command }];
  if (item.type !== "mcp_tool_call") return [];
  return [{ type: "tool", name: `${item.server}.${item.tool}`, input: JSON.stringify(item.arguments ?? {}) }];
}

function completed(item: Item): AgentEvent[] {
  if (item.type === "agent_message") return [{ type: "text", text: item.text }];
  if (item.type === "error") return [{ type: "text", text: item.message }];
  const failed = item.status !== "completed";
  if (item.type === "command_execution")
    return [{ type: "tool-result", text: item.aggregated_output, failed }];
  if (item.type === "mcp_tool_call") {
    const text = item.error?.message ?? item.result?.content.map((block) => block.text).join("\n") ?? "";
    return [{ type: "tool-result", text, failed }];
  }
  const input = item.changes.map(({ kind, path }) => `${kind} ${path}`).join("\n");
  return [
    { type: "tool", name: "apply_patch", input },
    { type: "tool-result", text: item.status, failed },
  ];
}
