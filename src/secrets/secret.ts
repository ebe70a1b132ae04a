export interface Secret {
  /** Exactly as the text has it. */
  value: string;
  /** Its kind, in words that give none of it away. */
  what: string;
}

/** Stands where a secret was. One plain word, so that the code around it still parses. */
export const MARKER = "COUNTERSIGN_REMOVED_A_SECRET";
