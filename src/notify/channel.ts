import type { State } from "../dispatch/states.js";

/** All of it is plain text. Each channel escapes and shortens it in its own way. */
export interface Ping {
  /** The same on every try. */
  id: string;
  /** Epoch milliseconds. */
  at: number;
  dispatch: string;
  state: State;
  issue: { identifier: string; title: string; url: string };
  reason: string | null;
  /** One sentence on what happened. */
  summary: string;
  gaps: string[];
  /** The one thing for a person to do, if there is one. */
  next: string | null;
  pullRequest: string | null;
}

export interface Channel {
  /** Throws a `PermanentError` or `RateLimitError` where the failure is one. No error quotes the channel's URL. */
  send(ping: Ping, signal: AbortSignal): Promise<void>;
}
