import { PermanentError } from "../common/errors.js";

export type ResponseBody = AsyncIterable<Uint8Array> | Uint8Array[];

export async function readWhole(body: ResponseBody, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) throw new PermanentError(`The file is larger than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Undefined if the text is not JSON. The parser's error is dropped because it quotes text that may be secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
