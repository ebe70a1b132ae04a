import { createOnce as createUnmetered, type Creation } from "../../forge/create-once.js";
import type { GitHubContext } from "../context.js";

/** GitHub caps how much content an account creates, across all of our nodes. */
export function takeWriteSlot({ shared, config }: GitHubContext): Promise<void> {
  return shared.takeSlot("GitHub writes", [
    { limit: config.writesPerMinute, perMs: 60_000 },
    { limit: config.writesPerHour, perMs: 3_600_000 },
  ]);
}

/** Takes a write slot only if there is something to create. */
export function createOnce(context: GitHubContext, key: string, { exists, create }: Creation): Promise<void> {
  return createUnmetered(context, key, { exists, create: () => takeWriteSlot(context).then(create) });
}
