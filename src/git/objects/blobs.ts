// Streams git's output, so that memory use does not depend on the size of a file or diff.
import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { shorten } from "../../common/text.js";
import type { Repository } from "../repository.js";

/** A chunk of the `index`th requested blob. An empty blob yields one empty chunk. */
export interface BlobChunk {
  index: number;
  /** The size of the whole blob. */
  size: number;
  bytes: Buffer;
  last: boolean;
}

/** Leaving the loop early ends the command. */
export async function* outputOf(
  repo: Repository,
  args: string[],
  options: { input?: string; env?: Record<string, string> } = {},
): AsyncGenerator<Buffer> {
  const output = new PassThrough();
  const ending = repo.git(args, { ...options, output });
  ending.catch(() => output.destroy());
  try {
    for await (const chunk of output) yield chunk as Buffer;
  } catch (error) {
    // Prefer git's own error to the stream's.
    await ending;
    throw error;
  }
  await ending;
}

/** The output as text, cut to `most` characters. The rest is never read. */
export async function startOf(output: AsyncIterable<Buffer>, most: number): Promise<string> {
  const decoder = new StringDecoder();
  let text = "";
  for await (const chunk of output) {
    text += decoder.write(chunk);
    if (text.length > most) break;
  }
  return shorten(text, most);
}

export async function* blobChunks(repo: Repository, ids: string[]): AsyncGenerator<BlobChunk> {
  if (ids.length === 0) return;
  const input = ids.map((id) => `${id}\n`).join("");
  // Each blob comes as a line with its size, its bytes, and a line feed, which `left` counts too.
  let [index, header, size, left] = [0, "", 0, 0];
  for await (let chunk of outputOf(repo, ["cat-file", "--batch=%(objectsize)"], { input })) {
    while (chunk.length > 0) {
      if (left === 0) {
        const end = chunk.indexOf("\n");
        header += chunk.toString("latin1", 0, end === -1 ? chunk.length : end);
        if (end === -1) break;
        if (!/^\d+$/.test(header)) throw new Error(`git cat-file answered: ${header}`);
        [size, left, header, chunk] = [Number(header), Number(header) + 1, "", chunk.subarray(end + 1)];
        continue;
      }
      const taken = Math.min(left, chunk.length);
      left -= taken;
      yield { index, size, bytes: chunk.subarray(0, left === 0 ? taken - 1 : taken), last: left === 0 };
      chunk = chunk.subarray(taken);
      if (left === 0) index += 1;
    }
  }
}

/** Null if it has more than `most` bytes. */
export async function smallBlob(repo: Repository, id: string, most: number): Promise<Buffer | null> {
  const parts: Buffer[] = [];
  for await (const { size, bytes } of blobChunks(repo, [id])) {
    if (size > most) return null;
    parts.push(bytes);
  }
  return Buffer.concat(parts);
}

/** The text of each blob, all in memory, so the caller must have checked their sizes. */
export async function blobTexts(repo: Repository, blobs: { id: string }[]): Promise<string[]> {
  // A random separator, so that no file's content can pose as the next file.
  const separator = randomUUID();
  const input = blobs.map(({ id }) => `${id}\n`).join("");
  const { stdout } = await repo.git(["cat-file", `--batch=${separator}`], { input });
  return stdout
    .split(`${separator}\n`)
    .slice(1)
    .map((text) => text.slice(0, -1));
}
