import type { Outcome } from "../dispatch/events.js";
import type { StageContext } from "./stage.js";
import type { Workshop } from "./workshop.js";

/** Looks whether a broken base has moved on. */
export async function watchBase(_workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { base } = await context.heads();
  return { type: "base-watched", moved: base !== context.dispatch.brokenBase?.failure.base };
}
