// The folder is the worker's, so anything may be in it. None of its processes is alive by the time it is read.
import { isUtf8 } from "node:buffer";
import { lstat, opendir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { shorten } from "../../common/text.js";
import type { ReportFile } from "../../dispatch/model/events.js";

export const MOST_REPORT_FILES = 5;
const MOST_ENTRIES = 1000;
const MOST_BYTES = 1024 * 1024;
const LONGEST_TEXT = 10_000;
const LONGEST_NAME = 100;

/** Reads the first files by name. A file that cannot be shown gets the reason as its text. Never throws. */
export async function readReportFiles(
  folder: string,
  redact: (text: string) => string,
  log: Logger,
): Promise<ReportFile[]> {
  const files: ReportFile[] = [];
  try {
    const names = await namesIn(folder);
    for (const name of names.slice(0, MOST_REPORT_FILES)) {
      // Redacted whole, since half of a secret may not be recognised.
      const text = shorten(redact(await textOf(join(folder, name))), LONGEST_TEXT);
      files.push({ name: shorten(redact(name), LONGEST_NAME), text });
    }
    if (names.length > MOST_REPORT_FILES)
      files.push({ name: "…", text: `Left out: every file after the first ${MOST_REPORT_FILES}.` });
  } catch (error) {
    log.warn({ err: error }, "could not read the worker's report files");
  }
  return files;
}

async function namesIn(folder: string): Promise<string[]> {
  if (!(await lstat(folder)).isDirectory()) throw new Error("The folder has been replaced.");
  const names: string[] = [];
  for await (const { name } of await opendir(folder)) {
    if (names.push(name) === MOST_ENTRIES) break;
  }
  return names.toSorted();
}

async function textOf(file: string): Promise<string> {
  const stats = await lstat(file);
  // A hard link could expose a file that the worker cannot read itself.
  if (!stats.isFile() || stats.nlink > 1) return "Left out: this is not a plain file.";
  if (stats.size > MOST_BYTES) return "Left out: this is larger than 1 MB.";
  const bytes = await readFile(file);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : "Left out: this is not text.";
}
