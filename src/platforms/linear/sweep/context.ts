import type { LinearApi } from "../api/client.js";
import type { User } from "../api/operations.js";
import type { People } from "../people.js";

/** What one sweep works with. Times are epoch milliseconds. */
export interface SweepContext {
  api: LinearApi;
  bot: User;
  people: People;
  /** The time of the first sweep. Nothing older is ever reported. */
  first: number;
  since: number;
  signal: AbortSignal;
}
