// The service's own secrets, which are known by their value and need no shape.
import { createPrivateKey } from "node:crypto";
import { isKey, keyLines } from "./private-keys.js";

/** Anything shorter turns up in ordinary text, and blanking it there would give it away. */
const SHORTEST_SECRET = 8;

/** The ways in which these secrets are written once they have been encoded or split into lines. */
export function formsOf(secrets: readonly string[]): string[] {
  const forms = secrets.filter(isLongEnough).flatMap((secret) => {
    const bytes = Buffer.from(secret);
    const base64 = [bytes.toString("base64"), ...base64Within(bytes)];
    return [
      secret,
      // Output is often read line by line, so each line counts. A key's BEGIN and END lines are not secret.
      ...(isKey(secret) ? keyLines(secret) : secret.split(/\r?\n/).filter(isSecretLine)),
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(bytes.toString()),
      new URLSearchParams({ "": secret }).toString().slice(1),
      ...base64,
      ...base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_")),
    ];
  });
  return [...new Set(forms)];
}

/** Tells whether a private key is among these secrets, even if it was wrapped anew or put in another format. */
export function knownKeyMatcher(secrets: readonly string[]): (key: string) => boolean {
  const traces = secrets
    .filter((secret) => secret.includes("PRIVATE KEY"))
    .flatMap((secret) => [...keyLines(secret), ...privateNumberOf(secret).flatMap(base64Within)])
    .map(unwrapped)
    .filter(isLongEnough);
  return (key) => {
    const text = unwrapped(key);
    return traces.some((trace) => text.includes(trace));
  };
}

function isLongEnough(secret: string): boolean {
  return secret.length >= SHORTEST_SECRET;
}

function isSecretLine(line: string): boolean {
  return isLongEnough(line) && !/^-----[A-Z ]+-----$/.test(line);
}

/** The base64 that `bytes` yield inside longer data, as in `user:password`, at each of the three alignments. */
function base64Within(bytes: Buffer): string[] {
  return [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
}

/** The bytes that every unencrypted format of a key holds. */
function privateNumberOf(key: string): Buffer[] {
  try {
    const { d } = createPrivateKey(key.replaceAll("\\n", "\n")).export({ format: "jwk" });
    return d ? [Buffer.from(d, "base64url")] : [];
  } catch {
    // Node reads no OpenSSH, PGP or encrypted key. Those are known by their lines alone.
    return [];
  }
}

/** Plus signs go too, since code joins lines with them. */
function unwrapped(text: string): string {
  return text.replace(/\\[rn]|[^A-Za-z0-9]/g, "");
}
