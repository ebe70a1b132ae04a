import type { Outcome } from "../dispatch/events.js";
import { assignmentOf, type StageContext } from "./stage.js";
import type { Workshop } from "./workshop.js";

/** Looks whether a broken base has moved on. */
export async function watchBase(workshop: Workshop, { dispatch, signal }: StageContext): Promise<Outcome> {
  const { target } = assignmentOf(dispatch);
  const { mirror } = await workshop.openRepo(target.repo, signal);
  const { base } = await mirror.fetch(dispatch.id, target);
  return { type: "base-watched", moved: base !== dispatch.brokenBase?.failure.base };
}
