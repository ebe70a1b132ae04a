import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { legacyHookDecode as decode } from "@exodus/bytes/encoding-lite.js";
import { SetupError } from "../common/errors.js";

/** Undefined if there is no such file. Accepts what Windows tools write: a byte order mark, UTF-16, CRLF. */
export async function readTextFile(file: string): Promise<string | undefined> {
  const bytes = await readFile(file).catch((cause: NodeJS.ErrnoException) => {
    const { code = "unknown error" } = cause;
    if (code === "ENOENT" || code === "ENAMETOOLONG") return undefined;
    throw new SetupError(`Cannot read ${file} (${code}). Make it a file that this user may read.`, { cause });
  });
  if (!bytes) return undefined;
  const text = decode(bytes);
  // The decoder replaces invalid bytes with U+FFFD, which would silently corrupt a password or a path.
  if (text.includes("\ufffd") && !isUtf8(bytes))
    throw new SetupError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, "\n");
}
