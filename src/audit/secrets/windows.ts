import { createReadStream } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { type BlobChunk, blobChunks } from "../../git/objects/blobs.js";
import type { Repository } from "../../git/repository.js";
import { blobOf, type ChangedFile } from "../change/change.js";
import { lineFeedsIn } from "../change/patch.js";

const WINDOW = 512_000;
/** More than the longest secret takes up, even as UTF-16. */
const OVERLAP = 32_000;

/** Part of a file. Consecutive windows overlap. */
interface TextWindow {
  firstLine: number;
  text: string;
  /** Where the next window begins. A secret that starts later may be cut off here, and is whole in the next. */
  end: number;
}

export type FileWindow = TextWindow & { file: ChangedFile };

/** The whole of each added or modified file or link. A hunk is not enough: it may lack the line that marks a key. */
export async function* windowsOfFiles(repo: Repository, files: ChangedFile[]): AsyncGenerator<FileWindow> {
  const written = files.filter(({ status, type }) => status !== "deleted" && type !== "submodule");
  for await (const { index, ...window } of windowsOf(blobChunks(repo, written.map(blobOf)))) {
    const file = written[index];
    if (file) yield { ...window, file };
  }
}

/** Each blob as overlapping windows, of which only one is in memory at a time. */
export async function* windowsOf(
  chunks: AsyncIterable<Omit<BlobChunk, "size">>,
): AsyncGenerator<TextWindow & { index: number }> {
  const decoder = new StringDecoder();
  let [raw, firstLine] = ["", 1];
  for await (const { index, bytes, last } of chunks) {
    raw += last ? decoder.end(bytes) : decoder.write(bytes);
    if (!last && raw.length < WINDOW + OVERLAP) continue;
    const [text, next] = [decodeUtf16Runs(raw), last ? "" : raw.slice(-OVERLAP)];
    yield { index, firstLine, text, end: text.length - decodeUtf16Runs(next).length };
    firstLine = last ? 1 : firstLine + lineFeedsIn(raw, raw.length - OVERLAP);
    raw = next;
  }
}

export async function* chunksOfFile(path: string): AsyncGenerator<Omit<BlobChunk, "size">> {
  for await (const bytes of createReadStream(path)) yield { index: 0, bytes: bytes as Buffer, last: false };
  yield { index: 0, bytes: Buffer.alloc(0), last: true };
}

/** Turns runs of UTF-16 into plain text. Other NULs stay, to separate the strings of a binary file. */
function decodeUtf16Runs(content: string): string {
  return content.replace(/(?:[ -~\r\n\t]\0){8}(?:[ -~\r\n\t]\0)*/g, (run) => run.replaceAll("\0", ""));
}
