import { z } from "zod";
import { GRADES } from "./grade.js";

/** A delivery that reached its base, and what became of it. */
export const landingSchema = z.object({
  pullRequest: z.string(),
  baseBranch: z.string(),
  /** The tip of the base just after the merge. */
  commit: z.string(),
  at: z.number(),
  /** Null if no pass stood for the commit that was merged. */
  grade: z.enum(GRADES).nullable(),
  /** On what ground the service merged it. Null if a person did. */
  ground: z.enum(["command", "approval", "proven"]).nullable(),
  /** For a merge by the service: the base moved at the last moment, so the tree that landed is not one that was checked. */
  unchecked: z.boolean().optional(),
});
export type Landing = z.infer<typeof landingSchema>;
