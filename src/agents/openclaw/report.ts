import { z } from "zod";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import { parseJsonLine } from "../cli/json-line.js";
import type { StreamReader } from "../cli/run-cli.js";
import type { Conclusion } from "../cli/run-record.js";
import { tokenCount } from "../cli/usage.js";
import { classifyError } from "../failures.js";

const MAX_REPORT_LENGTH = 4 * 1024 * 1024;

const count = tokenCount.default(0);
const reportSchema = z.object({
  ok: z.boolean(),
  status: z.string(),
  final: z.string(),
  error: z.object({ message: z.string() }).optional(),
  usage: z.object({ input: count, output: count, cacheRead: count, cacheWrite: count }).optional(),
  costUsd: count,
  toolSummary: z.object({ tools: z.array(z.string()) }).optional(),
});

type Report = z.infer<typeof reportSchema>;

/** Reads the one indented JSON object that `openclaw agent exec --json` prints as it exits. */
export class OpenclawReport implements StreamReader {
  private draft: string | undefined;
  private report: Report | undefined;

  read(line: string): AgentEvent[] {
    if (line === "{") this.draft = "";
    if (this.draft === undefined) return [];
    const text = this.draft + line;
    this.draft = line === "}" || text.length > MAX_REPORT_LENGTH ? undefined : text;
    const report = line === "}" ? parseJsonLine(reportSchema, text) : undefined;
    if (!report) return [];
    this.report = report;
    return events(report);
  }

  conclude(): Conclusion {
    if (!this.report) return undefined;
    const { ok, status, final, error } = this.report;
    if (ok) return { message: final };
    const detail = error?.message ?? status;
    // OpenClaw's run limit is off, so a timeout is that of a model request.
    return { failure: status === "timeout" ? "outage" : classifyError(detail), detail };
  }
}

function events({ final, usage, costUsd, toolSummary }: Report): AgentEvent[] {
  // The report names the tools used, but not their input.
  const all: AgentEvent[] = (toolSummary?.tools ?? []).map((name) => ({ type: "tool", name, input: "" }));
  if (final !== "") all.push({ type: "text", text: final });
  if (!usage) return all;
  const tokens = {
    inputTokens: usage.input + usage.cacheWrite,
    cachedTokens: usage.cacheRead,
    outputTokens: usage.output,
  };
  // A cost of 0 means that the model's price is unknown.
  return [...all, { type: "usage", usage: { ...tokens, usd: costUsd || null } }];
}
