import { formsOf } from "./redact.js";
import { isDummy } from "./dummies.js";
import type { Secret } from "./secret.js";
import { loadSecretlint } from "./secretlint.js";
import { findShapes, hasKeyMaterial, keyLines } from "./shapes.js";

/** Anything shorter turns up in ordinary text. */
const SHORTEST_KNOWN = 8;

export type Scan = (text: string) => Promise<Secret[]>;

/** The scan gives each value once. The service's own secrets count even if they look like dummies. */
export async function createScan(known: string[]): Promise<Scan> {
  const secretlint = await loadSecretlint();
  const own = known
    .filter((value) => value.length >= SHORTEST_KNOWN)
    .flatMap((value) => [...formsOf(value), ...(isKey(value) ? keyLines(value) : [])])
    // Every key has these lines, and so has any text about keys.
    .filter((form) => !/^-----[A-Z ]+-----$/.test(form))
    .map((value) => ({ value, what: "a secret from the service's configuration" }));

  return async (text) => {
    const linted = (await secretlint(text)).filter(({ value }) =>
      isKey(value) ? hasKeyMaterial(value) : !isDummy(value),
    );
    const found = [...linted, ...findShapes(text), ...own.filter(({ value }) => text.includes(value))];
    return [...new Map(found.map((secret) => [secret.value, secret])).values()];
  };
}

export function isKey(value: string): boolean {
  return value.startsWith("-----BEGIN");
}
