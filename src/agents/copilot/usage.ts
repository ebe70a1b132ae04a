import { z } from "zod";
import type { Usage } from "../../dispatch/model/usage.js";
import { parseJsonLine } from "../cli/json-line.js";
import { tokenCount, tokenUsage } from "../cli/usage.js";

const count = tokenCount.default(0);
const tokensSchema = z.object({ inputTokens: count, outputTokens: count, cacheReadTokens: count });
const fileSchema = z.object({ modelMetrics: z.record(z.string(), z.object({ usage: tokensSchema })) });

/** Reads a `--usage-output-file`, which counts from the start of the session. */
export function readTotals(text: string): Usage | undefined {
  const file = parseJsonLine(fileSchema, text);
  if (!file) return undefined;
  const models = Object.values(file.modelMetrics);
  const sum = (key: keyof z.infer<typeof tokensSchema>): number =>
    models.reduce((total, { usage }) => total + usage[key], 0);
  return tokenUsage(sum("inputTokens"), sum("cacheReadTokens"), sum("outputTokens"));
}
