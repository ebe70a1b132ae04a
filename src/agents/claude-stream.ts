import { z } from "zod";
import { type ProcessResult, succeeded } from "../workspace/process.js";
import { crashed, failedEnding } from "./adapter.js";
import type { AgentFailure, AgentResult } from "./agent.js";

const MAX_OUTPUT_LENGTH = 8000;
const MAX_DETAIL_LENGTH = 300;

const assistantSchema = z.object({
  type: z.literal("assistant"),
  error: z.string().nullish(),
  message: z.object({
    content: z.array(
      z.object({ text: z.string().optional(), name: z.string().optional(), input: z.unknown().optional() }),
    ),
  }),
});

const resultSchema = z.object({
  type: z.literal("result"),
  // An API failure has the subtype "success". Only `is_error` tells.
  subtype: z.string(),
  is_error: z.boolean(),
  api_error_status: z.number().nullish(),
  result: z.string().nullish(),
  structured_output: z.unknown().optional(),
  errors: z.array(z.string()).nullish(),
});

const eventSchema = z.discriminatedUnion("type", [assistantSchema, resultSchema]);

type ResultEvent = z.infer<typeof resultSchema>;
type ApiFailure = Exclude<AgentFailure["kind"], "timeout">;

const SUMMARIES: Record<ApiFailure, string> = {
  auth: "could not sign in, and needs a valid ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN",
  quota: "has used up its credit or quota",
  "rate-limit": "was rate limited",
  outage: "could not get an answer from its model provider",
  crash: "reported an error",
};

/** Follows the `stream-json` output of one Claude Code run, in bounded memory. */
export class ClaudeStream {
  private result: ResultEvent | undefined;
  private apiError: string | undefined;
  private recentActivity = "";

  read(line: string): void {
    const event = parseEvent(line);
    if (event?.type === "result") this.result = event;
    if (event?.type !== "assistant") return;
    this.apiError = event.error ?? undefined;
    for (const { text, name, input } of event.message.content) {
      const activity = name === undefined ? text : `${name} ${shorten(JSON.stringify(input ?? {}))}`;
      if (activity) this.recentActivity = `${this.recentActivity}${activity}\n`.slice(-MAX_OUTPUT_LENGTH);
    }
  }

  outcome({ ending, tail }: Pick<ProcessResult, "ending" | "tail">): AgentResult {
    const { result } = this;
    // Raw events mean little to the next prompt or to a person. The rest of the tail is stderr.
    const stderr = tail.split("\n").filter((line) => !/^\{"|\S\}$/.test(line));
    const output = `${this.recentActivity}${stderr.join("\n")}`.trim().slice(-MAX_OUTPUT_LENGTH);

    if (result?.is_error) {
      const kind = classify(this.apiError, result.api_error_status ?? 0);
      const detail = shorten(result.result || result.errors?.join("; ") || result.subtype);
      return { ok: false, failure: { kind, summary: `${SUMMARIES[kind]} (${detail})`, output } };
    }
    if (!succeeded(ending)) return failedEnding(ending, output);
    if (result?.structured_output != null) {
      return { ok: true, message: JSON.stringify(result.structured_output) };
    }
    if (result?.result?.trim()) return { ok: true, message: result.result };
    return crashed("exited with code 0 but gave no final message", output);
  }
}

/** Other events, and lines that are no event at all, say nothing about how the run ended. */
function parseEvent(line: string): z.infer<typeof eventSchema> | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    return eventSchema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** The CLI's own name for the error is all there is when no request was answered. */
function classify(error: string | undefined, status: number): ApiFailure {
  if (error === "billing_error" || status === 402) return "quota";
  if (error === "authentication_failed" || status === 401 || status === 403) return "auth";
  if (error === "server_error" || status >= 500) return "outage";
  if (error === "rate_limit" || status === 429) return "rate-limit";
  return "crash";
}

function shorten(text: string): string {
  const line = text.replaceAll(/\s+/g, " ");
  return line.length > MAX_DETAIL_LENGTH ? `${line.slice(0, MAX_DETAIL_LENGTH)}…` : line;
}
