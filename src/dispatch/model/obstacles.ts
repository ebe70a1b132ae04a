import { z } from "zod";

/** What other people's commits can do to finished work. None costs an attempt. */
export const obstacleSchema = z.enum(["conflict", "base", "branch"]);
export type Obstacle = z.infer<typeof obstacleSchema>;

export const OBSTACLES: Record<Obstacle, string> = {
  conflict: "The work conflicted with other commits, and went back to the worker at no cost in attempts.",
  base: "The base was changed or force-pushed before the work was delivered, so it needed another audit.",
  branch: "The branch got other commits before the work was delivered, so it needed another audit.",
};
