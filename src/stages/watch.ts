import type { Outcome } from "../dispatch/model/events.js";
import type { StageDeps } from "./deps.js";
import type { StageContext } from "./stage.js";

export async function watchBase(_deps: StageDeps, context: StageContext): Promise<Outcome> {
  const { base } = await context.heads();
  return { type: "base-watched", moved: base !== context.dispatch.brokenBase?.failure.base };
}
