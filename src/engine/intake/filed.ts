import { dispatchIdOf } from "../../dispatch/model/dispatch.js";
import { type Issue, OPERATOR, type Person } from "../../dispatch/model/issue.js";
import type { Services } from "../services.js";

/** For an issue that the service has filed itself, which no webhook can authorise. Safe to repeat. */
export async function dispatchFiled(
  { dispatcher, platforms }: Services,
  issue: Issue,
  by: Person = OPERATOR,
): Promise<void> {
  const id = dispatchIdOf(issue);
  const act = { issue, by, at: await platforms.timeOn(issue.tracker), issueText: null, session: null };
  await dispatcher.apply(id, `filed:${id}`, { type: "requested", trigger: "comment", ...act });
}
