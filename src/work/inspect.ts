import { type Dispatch, pullRequestOf } from "../dispatch/dispatch.js";
import type { PullInspected } from "../dispatch/events.js";
import type { Workshop } from "./workshop.js";

/** Webhooks about a pull request only say that it is time to look, so their order and number do not matter. */
export async function inspectPullRequest(
  { trackers: { codeHost } }: Workshop,
  dispatch: Dispatch,
  signal: AbortSignal,
): Promise<PullInspected | null> {
  const pull = pullRequestOf(dispatch);
  if (!pull || !codeHost || dispatch.delivery?.state === "merged") return null;
  const { state } = await codeHost.readPullRequest(pull.repo, pull.number, signal);
  return { type: "pull-inspected", url: pull.url, state };
}
