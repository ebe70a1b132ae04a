import { z } from "zod";

export const stateSchema = z.enum([
  "dispatched",
  "working",
  "auditing",
  "rework",
  "waiting",
  "done",
  "stuck",
  "cancelled",
]);
export type State = z.infer<typeof stateSchema>;

export function hasEnded(state: State): boolean {
  return state === "done" || state === "stuck" || state === "cancelled";
}
