import { formsOf, knownKeyMatcher } from "./known.js";
import type { Secret } from "./secret.js";
import { PRIVATE_KEY, SHAPES } from "./shapes.js";

const KNOWN = "a secret from the service's configuration";

/** Google's own file has a real id just before the key. */
const SERVICE_ACCOUNT = /private_key_id\W{1,8}(?!(.)\1{5})[\da-f]{40}\W{1,40}private_key\W{1,8}$/;
const SERVICE_ACCOUNT_LENGTH = 130;

export type Scan = (text: string) => Secret[];

/** The scan gives each value once. The service's own secrets count even if they look like dummies. */
export function createScan(known: readonly string[]): Scan {
  const forms = formsOf(known);
  const isKnownKey = knownKeyMatcher(known);

  function issuedKey(text: string, at: number, key: string): string | null {
    if (isKnownKey(key)) return KNOWN;
    const before = text.slice(Math.max(0, at - SERVICE_ACCOUNT_LENGTH), at);
    return SERVICE_ACCOUNT.test(before) ? "a Google service account's key" : null;
  }

  return (text) => {
    const found = new Map<string, Secret>();
    for (const value of forms) {
      const at = text.indexOf(value);
      if (at !== -1) found.set(value, { value, at, what: KNOWN, mayBeThrowaway: false });
    }
    for (const shape of SHAPES) {
      for (const match of shape.find(text)) {
        const [value, [at]] = [text.slice(...match.span), match.span];
        if (found.get(value)?.mayBeThrowaway === false || !match.isReal()) continue;
        const issued = shape === PRIVATE_KEY ? issuedKey(text, at, value) : null;
        if (found.has(value) && !issued) continue;
        const mayBeThrowaway = shape === PRIVATE_KEY && !issued;
        found.set(value, { value, at, what: issued ?? shape.what, mayBeThrowaway });
      }
    }
    return [...found.values()];
  };
}
