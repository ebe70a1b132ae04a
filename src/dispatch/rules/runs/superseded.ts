import { type Decision, type DecisionContext, ignore } from "../../decision.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { RunEvent } from "../../model/events.js";
import { startRun, unchanged } from "../transitions.js";
import { noteOutage } from "./outages.js";

const STILL_RUNNING: RunEvent["type"][] = [
  "run-started",
  "run-held",
  "run-progressed",
  "run-tracked",
  "run-noticed",
  "run-delayed",
  "step-settled",
];

/** A superseded run changes nothing, except that a worker interrupted by a person may still submit its files and its cost. */
export function onSuperseded(before: Dispatch, event: RunEvent, context: DecisionContext): Decision {
  const detail = `Run ${event.runId} is not the current one.`;
  // The next worker is waiting for these files, so the outage is recorded on its run.
  if (event.type === "run-delayed" && event.runId === before.cutShort && before.run?.stage === "step")
    return noteOutage(before, before.run, event.outage, context);
  if (STILL_RUNNING.includes(event.type)) return ignore(before, "superseded", detail);
  const wasLast = before.run === null && event.runId.startsWith(`${before.runCount}-`);
  const wasCutShort = event.runId === before.cutShort;
  const billed = event.spent && (wasLast || wasCutShort) ? { ...before, spent: event.spent } : before;
  if (!wasCutShort) return ignore(billed, "superseded", detail);

  const checkpoint = ("checkpoint" in event && event.checkpoint) || before.checkpoint;
  const dispatch = { ...billed, checkpoint, cutShort: null };
  const awaited = dispatch.run?.stage === "step" && dispatch.state !== "waiting";
  const change = awaited ? startRun(dispatch, "step", context, { ...dispatch.run }) : unchanged(dispatch);
  return { ...change, ignored: { reason: "superseded", detail } };
}
