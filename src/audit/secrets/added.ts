import { createReadStream } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import type { Change, ChangedFile } from "../change.js";
import { createScan, isKey, type Scan } from "./scan.js";
import type { Secret } from "./secret.js";
import { keyLines } from "./shapes.js";

const MOST_FILES_READ = 300;
const MOST_CHARACTERS_SCANNED = 20_000_000;

export interface FileSecret extends Secret {
  file: ChangedFile;
  line: number;
}

/** A run of the changed file's lines. */
interface Passage {
  file: ChangedFile;
  firstLine: number;
  text: string;
}

/** What the change wrote, with the lines around it. Only opaque files cost a call to git. */
export async function passagesOf(change: Change): Promise<Passage[]> {
  const files = change.files.filter(({ status, type }) => status !== "deleted" && type !== "submodule");
  const passages = files.flatMap((file) =>
    file.hunks.map(({ text }) => ({
      file,
      firstLine: Number(/\+(\d+)/.exec(text)?.[1]),
      text: text
        .split("\n")
        .filter((line) => /^[ +]/.test(line))
        .map((line) => line.slice(1))
        .join("\n"),
    })),
  );
  for (const file of files.filter(({ opaque }) => opaque).slice(0, MOST_FILES_READ)) {
    const content = (await change.read("head", file.path)) ?? "";
    passages.push({ file, firstLine: 1, text: legible(content.slice(0, MOST_CHARACTERS_SCANNED)) });
  }
  return passages;
}

export async function secretsIn(passages: Passage[], scan: Scan): Promise<FileSecret[]> {
  const found: FileSecret[] = [];
  for (const { file, firstLine, text } of passages) {
    const secrets = (await scan(text)).map((secret) => ({ ...secret, at: text.indexOf(secret.value) }));
    let [line, counted] = [firstLine, 0];
    for (const { at, ...secret } of secrets.toSorted((a, b) => a.at - b.at)) {
      line += text.slice(counted, at).split("\n").length - 1;
      counted = at;
      found.push({ ...secret, file, line });
    }
  }
  return found;
}

/** For files that git does not hold. */
export function secretDetector(known: string[]): (file: string) => Promise<boolean> {
  return async (file) => {
    const content = await readAll(createReadStream(file, { end: MOST_CHARACTERS_SCANNED }));
    return (await (await createScan(known))(legible(content))).length > 0;
  };
}

/** Leaves out the secrets that the change's base holds, in whichever file. */
export async function notOnBase(change: Change, secrets: FileSecret[]): Promise<FileSecret[]> {
  if (secrets.length === 0) return [];
  const needles = secrets.flatMap(({ value }) => partsOf(value).slice(0, 1));
  // The search passes over binary files.
  const opaque = [
    ...secrets.map(({ file }) => file),
    ...change.files.filter(({ status }) => status !== "added"),
  ]
    .filter((file) => file.opaque)
    .map(({ path }) => path);
  const paths = new Set([...(await change.search("base", needles)), ...opaque]);
  let remaining = secrets;
  for (const path of [...paths].slice(0, MOST_FILES_READ)) {
    const text = legible((await change.read("base", path)) ?? "");
    remaining = remaining.filter(({ value }) => !partsOf(value).every((part) => text.includes(part)));
    if (remaining.length === 0) break;
  }
  return remaining;
}

function partsOf(value: string): string[] {
  const lines = isKey(value) ? keyLines(value) : [];
  return lines.length > 0 ? lines : value.split(/\r?\n/);
}

/** Reads UTF-16 as the text it is. Other NULs still part the strings of a binary file. */
function legible(content: string): string {
  return content.replace(/(?:[ -~\r\n\t]\0){8,4000}/g, (run) => run.replaceAll("\0", ""));
}
