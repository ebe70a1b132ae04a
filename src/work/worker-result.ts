import { z } from "zod";
import { findJsonFragments } from "../common/json-objects.js";

const stopSchema = z.object({
  status: z.enum(["question", "blocked", "answer"]),
  text: z.string().trim().min(1),
  // A question is worth asking even if its choices are malformed.
  choices: z.array(z.string().trim().min(1).max(200)).max(20).optional().catch(undefined),
});

type WorkerResult = { status: "finished"; report: string } | z.infer<typeof stopSchema>;

/** A final message is a report, unless it ends with an object by which the worker stops short. */
export function readWorkerResult(message: string): WorkerResult {
  const report = message.trim();
  // An unclosed snippet quoted earlier would swallow the object, so the last one to start a line is tried too.
  const stop = closingStop(report) ?? closingStop(report.slice(report.lastIndexOf("\n{") + 1));
  return stop ?? { status: "finished", report };
}

function closingStop(text: string): WorkerResult | undefined {
  const last = findJsonFragments(text).at(-1);
  if (last?.kind !== "value" || !/^(?:`*|~*)$/.test(text.slice(last.end).trim())) return undefined;
  return stopSchema.safeParse(last.value).data;
}
