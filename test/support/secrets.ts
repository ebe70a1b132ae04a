import { createHash, generateKeyPairSync } from "node:crypto";

/** Letters and digits that look generated, and are the same on every run. */
export function noise(seed: string, length: number) {
  const text = createHash("shake256", { outputLength: length + 30 })
    .update(seed)
    .digest("base64");
  return text.replace(/\W/g, "").slice(0, length);
}

export const newKey = () =>
  String(
    generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" }),
  );

export const armoured = (label: string, lines: string[]) =>
  [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`].join("\n");

/** The long base64 lines of a key. */
export const linesOf = (key: string) => key.split("\n").filter((line) => /^[\w+/=]{40,}$/.test(line));
