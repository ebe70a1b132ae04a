import { readFile } from "node:fs/promises";
import { SetupError } from "../common/errors.js";

/** Undefined if there is no such file. Takes what Windows tools write too: a byte order mark, UTF-16, CRLF. */
export async function readTextFile(file: string): Promise<string | undefined> {
  const bytes = await readBytes(file);
  if (!bytes) return undefined;
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw new SetupError(`${file} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

async function readBytes(file: string): Promise<Buffer | undefined> {
  try {
    return await readFile(file);
  } catch (cause) {
    const code = cause instanceof Error && "code" in cause ? String(cause.code) : "unknown error";
    if (code === "ENOENT" || code === "ENAMETOOLONG") return undefined;
    throw new SetupError(`Cannot read ${file} (${code}). Make it a file that this user may read.`, { cause });
  }
}

function encodingOf(bytes: Buffer): string {
  const mark = bytes.toString("hex", 0, 2);
  if (mark === "fffe") return "utf-16le";
  return mark === "feff" ? "utf-16be" : "utf-8";
}
