import type { Dispatch } from "../dispatch/model/dispatch.js";
import { hasEnded } from "../dispatch/model/states.js";

const CAUSE =
  "The base of the pull request was changed or force-pushed, and the branch holds commits that are no longer the base's.";

export const REBUILT_NOTE = `${CAUSE} So the work was rebuilt without them, and its delivery force-pushes the branch. After that, reset any copy of the branch to the remote's.`;

/** For as long as the pull request shows commits that no audit has seen. */
export function baseLostWarning({ delivery, state }: Dispatch): string | null {
  if (!delivery?.baseLost || delivery.state !== "open") return null;
  const remedy = hasEnded(state)
    ? "To have it rebuilt, audited and force-pushed, comment `/countersign retry`."
    : "This round rebuilds it, and force-pushes it once the work has passed.";
  return `**Do not merge it as it is.** ${CAUSE} ${remedy}`;
}
