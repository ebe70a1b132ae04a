export interface Secret {
  /** Exactly as the text has it. */
  value: string;
  /** Where it starts in the text. */
  at: number;
  /** Its kind, in words that give none of it away. */
  what: string;
  /** True for a private key that no vendor issued and the service does not hold, which may be a test key. */
  mayBeThrowaway: boolean;
}

/** Stands where a secret was in a file. One plain word, so that the code around it still parses. */
export const MARKER = "COUNTERSIGN_REMOVED_A_SECRET";

/** Stands where a secret was in text that is shown or logged. */
export const REDACTED = "[redacted]";

export type TextSpan = [start: number, end: number];

/** Text that has the shape of a secret. */
export interface Match {
  span: TextSpan;
  /** What the redactor removes, where that is less than the whole span. */
  parts?: TextSpan[];
  /** Whether it looks real enough to fail an audit. The redactor ignores this, since hiding a dummy is harmless. */
  isReal(): boolean;
}
