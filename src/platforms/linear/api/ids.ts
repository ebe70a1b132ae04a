import { createHash } from "node:crypto";

const BODY_DIGITS = 22;
const CHECKSUM_DIGITS = 10;

/**
 * A deterministic client id for a write, so that Linear rejects a repeat. It is shaped like a v4 UUID, as Linear
 * requires, and ends in a checksum that lets any node recognise it as ours.
 */
export function ownId(...parts: string[]): string {
  const hash = sha256(JSON.stringify(parts));
  const body = `${hash.slice(0, 12)}4${hash.slice(13, 16)}8${hash.slice(17, BODY_DIGITS)}`;
  return `${body}${checksum(body)}`.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function isOwnId(id: string): boolean {
  const digits = id.replaceAll("-", "");
  return digits.slice(BODY_DIGITS) === checksum(digits.slice(0, BODY_DIGITS));
}

function checksum(body: string): string {
  return sha256(`countersign:${body}`).slice(0, CHECKSUM_DIGITS);
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
