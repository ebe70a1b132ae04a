import { z } from "zod";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import type { Usage } from "../../dispatch/model/usage.js";
import type { Ending } from "../../sandbox/process.js";
import { parseJsonLine } from "../cli/json-line.js";
import type { StreamReader } from "../cli/run-cli.js";
import type { Conclusion } from "../cli/run-record.js";
import { tokenCount, tokenUsage } from "../cli/usage.js";
import { classifyError, type FailureKind } from "../failures.js";

const MAX_MESSAGE_LENGTH = 1_000_000;
const EXIT_NOT_SIGNED_IN = 41;
/** The CLI appends this to every 429. It mentions quotas, which would misclassify a rate limit. */
const ADVICE = /\n(?:Please wait and try again later|Possible quota limitations)/;
/** The result event names every error `Error`. Only stderr has the real class. */
const THROWN = /^Error when talking to Gemini API .*?\.json (\w+):/gm;

const count = tokenCount.default(0);
const statsSchema = z.object({
  total_tokens: count,
  input_tokens: count,
  output_tokens: count,
  cached: count,
});
const errorSchema = z.object({ message: z.string() });

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_name: z.string(), parameters: z.unknown().optional() }),
  z.object({
    type: z.literal("tool_result"),
    status: z.string(),
    output: z.string().optional(),
    error: errorSchema.optional(),
  }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({
    type: z.literal("result"),
    status: z.string(),
    error: errorSchema.optional(),
    stats: statsSchema.optional(),
  }),
]);

type GeminiEvent = z.infer<typeof eventSchema>;

export class GeminiStream implements StreamReader {
  /** The fragments of the message being written. The CLI never prints one whole. */
  private draft = "";
  private message = "";
  private warning: string | undefined;
  private result: Extract<GeminiEvent, { type: "result" }> | undefined;

  read(line: string): AgentEvent[] {
    const event = parseJsonLine(eventSchema, line);
    if (!event) return [];
    if (event.type === "message") {
      if (this.draft.length <= MAX_MESSAGE_LENGTH) this.draft += event.content;
      return [];
    }
    if (event.type === "error") {
      this.warning = event.message;
      return [];
    }
    const text = this.draft;
    this.draft = "";
    if (event.type === "result") {
      this.result = event;
      this.message = text;
    }
    const isWhole = text.length <= MAX_MESSAGE_LENGTH;
    return [...(isWhole && text.trim() ? [{ type: "text", text } as const] : []), ...translate(event)];
  }

  conclude({ ending, stderr }: { ending: Ending; stderr: string }): Conclusion {
    const { result, message } = this;
    const code = ending.kind === "exit" ? ending.code : 0;
    if (!result) return startFailure(code, stderr);
    if (result.status !== "success") {
      const [detail = ""] = (result.error?.message ?? this.warning ?? result.status).split(ADVICE, 1);
      return { failure: classify(detail, code, stderr), detail };
    }
    if (message.length > MAX_MESSAGE_LENGTH)
      return { failure: "crash", detail: "its final message is too long" };
    return { message };
  }
}

function translate(event: Exclude<GeminiEvent, { type: "message" | "error" }>): AgentEvent[] {
  switch (event.type) {
    case "init":
      return [{ type: "session", id: event.session_id }];
    case "tool_use":
      return [{ type: "tool", name: event.tool_name, input: JSON.stringify(event.parameters ?? {}) }];
    case "tool_result": {
      const text = event.error?.message ?? event.output ?? "";
      return [{ type: "tool-result", text, failed: event.status !== "success" }];
    }
    case "result":
      return event.stats ? [{ type: "usage", usage: usageOf(event.stats) }] : [];
  }
}

function usageOf(stats: z.infer<typeof statsSchema>): Usage {
  // Thinking is billed as output, and shows only in the total.
  const output = Math.max(stats.total_tokens - stats.input_tokens, stats.output_tokens);
  return tokenUsage(stats.input_tokens, stats.cached, output);
}

function startFailure(code: number, stderr: string): Conclusion {
  const lost = /Error resuming session: .*/.exec(stderr)?.[0];
  if (code !== 0 && lost) return { failure: "lost-session", detail: lost };
  return code === EXIT_NOT_SIGNED_IN ? { failure: "auth", detail: stderr } : undefined;
}

function classify(detail: string, code: number, stderr: string): FailureKind {
  if (code === EXIT_NOT_SIGNED_IN) return "auth";
  const type = [...stderr.matchAll(THROWN)].at(-1)?.[1];
  if (type === "TerminalQuotaError") return "quota";
  // The CLI exits with the HTTP status, of which only the low byte survives.
  const status = code + 256 >= 400 ? code + 256 : undefined;
  // Google calls a per-minute limit a quota too, so rely on the CLI's error class.
  if (type === "RetryableQuotaError" && status === 429) return "rate-limit";
  return classifyError(detail, status);
}
