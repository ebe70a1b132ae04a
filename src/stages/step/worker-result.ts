import { z } from "zod";
import { findJsonFragments } from "../../common/json-objects.js";

const stopSchema = z.object({
  status: z.enum(["question", "blocked", "answer"]),
  text: z.string().trim().min(1),
  // A question is worth asking even if its choices are malformed.
  choices: z.array(z.string().trim().min(1).max(200)).max(20).optional().catch(undefined),
});

/** `explanation` is what came before a question. */
type Stop = z.infer<typeof stopSchema> & { explanation?: string };
type WorkerResult = { status: "finished"; report: string } | Stop;

/** A final message is a report, unless it ends with a JSON object for a question, block or answer. */
export function readWorkerResult(message: string): WorkerResult {
  const report = message.trim();
  // An unclosed snippet earlier in the text would swallow the object, so also try the last `{` at a line start.
  const stop = closingStop(report, 0) ?? closingStop(report, report.lastIndexOf("\n{") + 1);
  return stop ?? { status: "finished", report };
}

function closingStop(message: string, from: number): Stop | undefined {
  const text = message.slice(from);
  const last = findJsonFragments(text).at(-1);
  if (last?.kind !== "value" || !/^(?:`*|~*)$/.test(text.slice(last.end).trim())) return undefined;
  const stop = stopSchema.safeParse(last.value).data;
  const lines = message
    .slice(0, from + last.start)
    .trimEnd()
    .split("\n");
  const isFenced = last.end < text.length && /^(?:`|~~~)/.test(lines.at(-1) ?? "");
  const explanation = (isFenced ? lines.slice(0, -1) : lines).join("\n").trim();
  return stop?.status === "question" && explanation ? { ...stop, explanation } : stop;
}
