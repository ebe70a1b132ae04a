import type { Api } from "../api/client.js";
import type { User } from "../api/operations.js";
import type { People } from "../people.js";

/** What one sweep works with. Times are epoch milliseconds. */
export interface Scope {
  api: Api;
  bot: User;
  people: People;
  /** The time of the first sweep. Nothing older is ever reported. */
  first: number;
  since: number;
  signal: AbortSignal;
}
