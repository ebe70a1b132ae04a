import { distance } from "fastest-levenshtein";

export type KeyPath = readonly PropertyKey[];

/** The message gives the fix. It never quotes a value, since any value may be a secret. */
export interface Problem {
  path: KeyPath;
  message: string;
  /** Overrides the line of the key. */
  line?: number;
}

/** `repos.acme/api.mounts[0]`. A key is cut where it stops looking like one: `token:abc` holds a value. */
export function formatPath(path: KeyPath): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key).replace(/([:=]).+/s, "$1…")}`))
    .join("")
    .replace(/^\./, "");
}

/** Names the choice that was probably meant, or else all of them. */
export function suggest(written: string, choices: readonly string[]): string {
  const meant = closest(written, choices);
  return meant ? `Did you mean "${meant}"?` : `Use one of: ${choices.join(", ")}.`;
}

export function closest(written: string, choices: readonly string[]): string | undefined {
  return choices
    .map((choice) => ({ choice, edits: distance(fold(written), fold(choice)) }))
    .filter(({ choice, edits }) => edits <= 2 && edits < choice.length)
    .toSorted((a, b) => a.edits - b.edits)[0]?.choice;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, "");
}
