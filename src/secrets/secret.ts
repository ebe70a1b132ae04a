export interface Secret {
  /** Exactly as the text has it. */
  value: string;
  /** Where it starts in the text. */
  at: number;
  /** Its kind, in words that give none of it away. */
  what: string;
  /** Anybody can make a private key, so one that no vendor issued and the service does not hold may open nothing. */
  mayBeThrowaway: boolean;
}

/** Stands where a secret was in a file. One plain word, so that the code around it still parses. */
export const MARKER = "COUNTERSIGN_REMOVED_A_SECRET";

/** Stands where a secret was in text that is shown or logged. */
export const REDACTED = "[redacted]";

export type Span = [start: number, end: number];

/** Text that has the shape of a secret. */
export interface Match {
  span: Span;
  /** What the redactor removes, where that is less than the whole span. */
  parts?: Span[];
  /** Whether it can fail a change. The redactor does not ask, since hiding a dummy costs nothing. */
  isReal(): boolean;
}
