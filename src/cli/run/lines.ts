import { StringDecoder } from "node:string_decoder";
import { LRUCache } from "lru-cache";
import { stripAnsi } from "../../common/text.js";

export const MAX_LINE_LENGTH = 2000;
const REMEMBERED_LINES = 5000;
const HOUR_MS = 60 * 60 * 1000;
const DATE_WORD =
  /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|AM|PM)\b/g;

/** Each line, cut to `MAX_LINE_LENGTH` as it arrives, so that an endless line cannot fill memory. */
export async function* linesOf(input: AsyncIterable<Buffer | string>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let line = "";
  for await (const chunk of input) {
    for (const [index, part] of decoder.write(chunk).split("\n").entries()) {
      if (index > 0) {
        yield line;
        line = "";
      }
      line += part.slice(0, MAX_LINE_LENGTH - line.length);
    }
  }
  if (line !== "") yield line;
}

export function cleanLine(line: string): string {
  return stripAnsi(line)
    .replace(/[\p{Cc}\p{Cs}]/gu, " ")
    .trim();
}

/** Decides which lines become dispatches. A line over the rate is not remembered, so a repeat of it can start one. */
export function createLineFilter(
  perHour: number,
): (line: string, now: number) => "new" | "duplicate" | "over" {
  const known = new LRUCache<string, true>({ max: REMEMBERED_LINES });
  let admitted: number[] = [];
  return (line, now) => {
    const shape = shapeOf(line);
    if (known.has(shape)) return "duplicate";
    admitted = admitted.filter((at) => at > now - HOUR_MS);
    if (admitted.length >= perHour) return "over";
    admitted.push(now);
    known.set(shape, true);
    return "new";
  };
}

function shapeOf(line: string): string {
  return line
    .replace(/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+\b|\b[\da-f]{8,}\b/gi, "0")
    .replace(DATE_WORD, "0")
    .replace(/\d+/g, "0")
    .replace(/\s+/g, " ");
}
