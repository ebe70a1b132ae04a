import { z } from "zod";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import { type Ending, succeeded } from "../../sandbox/process.js";
import { parseJsonLine } from "../cli/json-line.js";
import type { StreamReader } from "../cli/run-cli.js";
import type { Conclusion } from "../cli/run-record.js";
import { classifyError } from "../failures.js";

const errorSchema = z.object({
  errorType: z.string().default(""),
  message: z.string(),
  statusCode: z.number().nullish(),
});

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("user.message") }),
  z.object({
    type: z.literal("assistant.message"),
    data: z.object({ content: z.string().default(""), toolRequests: z.array(z.unknown()).default([]) }),
  }),
  z.object({
    type: z.literal("tool.execution_start"),
    data: z.object({ toolName: z.string(), arguments: z.unknown().optional() }),
  }),
  z.object({
    type: z.literal("tool.execution_complete"),
    data: z.object({
      success: z.boolean(),
      result: z.object({ content: z.string() }).nullish(),
      error: z.object({ message: z.string(), code: z.unknown().optional() }).nullish(),
    }),
  }),
  z.object({ type: z.literal("session.error"), data: errorSchema }),
  z.object({ type: z.literal("result"), exitCode: z.number() }),
]);

export class CopilotStream implements StreamReader {
  private message = "";
  private error: z.infer<typeof errorSchema> | undefined;
  private exitCode: number | undefined;

  /** The CLI names its session only in its last line, so it is told which id to use. */
  constructor(
    private readonly sessionId: string,
    private readonly onDenial?: (message: string) => void,
  ) {}

  read(line: string): AgentEvent[] {
    const event = parseJsonLine(eventSchema, line);
    switch (event?.type) {
      case "user.message":
        return [{ type: "session", id: this.sessionId }];
      case "assistant.message": {
        const { content, toolRequests } = event.data;
        this.message = toolRequests.length === 0 ? content : "";
        // A later model response means that the CLI recovered.
        this.error = undefined;
        return content.trim() ? [{ type: "text", text: content }] : [];
      }
      case "tool.execution_start":
        return [
          { type: "tool", name: event.data.toolName, input: JSON.stringify(event.data.arguments ?? {}) },
        ];
      case "tool.execution_complete": {
        const { success, result, error } = event.data;
        if (error?.code === "denied") this.onDenial?.(error.message);
        return [{ type: "tool-result", text: error?.message ?? result?.content ?? "", failed: !success }];
      }
      case "session.error":
        this.error = event.data;
        return [];
      case "result":
        this.exitCode = event.exitCode;
        return [];
      case undefined:
        return [];
    }
  }

  conclude({ ending, stderr }: { ending: Ending; stderr: string }): Conclusion {
    const { error, exitCode } = this;
    if (error) {
      const failure = classifyError(`${error.errorType} ${error.message}`, error.statusCode);
      return { failure, detail: error.message };
    }
    if (exitCode === 0) return { message: this.message };
    if (exitCode !== undefined) return { failure: "crash", detail: `its result has exit code ${exitCode}` };
    return ending.kind === "exit" && !succeeded(ending) ? startFailure(stderr) : undefined;
  }
}

function startFailure(stderr: string): Conclusion {
  const detail = /^Error: (.*)/m.exec(stderr)?.[1];
  if (detail === undefined) return undefined;
  return { failure: detail.startsWith("No session") ? "lost-session" : classifyError(detail), detail };
}
