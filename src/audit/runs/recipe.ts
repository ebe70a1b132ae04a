import { createHash } from "node:crypto";
import type { Subject } from "../subject.js";

/** A digest of how the repo's commands are run, and of whatever else a kept result depends on. */
export function recipeKey({ brief, settings }: Subject, more: unknown[]): string {
  const { setup, setupEnv, env, mounts } = settings;
  return createHash("sha256")
    .update(JSON.stringify([brief.repo, setup, setupEnv, env, mounts, ...more]))
    .digest("hex");
}
