import type { z } from "zod";

/** A line of a few megabytes can spell millions of empty objects, which would take hundreds to parse. */
const MAX_VALUES = 100_000;
/** `JSON.parse` takes any depth, but `JSON.stringify` runs out of stack at a few thousand. */
const MAX_DEPTH = 1000;

/** Undefined for a line that is not JSON of this shape. CLIs print those too, and they mean nothing. */
export function parseJsonLine<Value>(schema: z.ZodType<Value>, line: string): Value | undefined {
  if (!line.startsWith("{") || !line.trimEnd().endsWith("}") || isOutsized(line)) return undefined;
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

function isOutsized(line: string): boolean {
  if (line.length <= MAX_DEPTH) return false;
  if (line.length <= MAX_VALUES && line.split(/[[{]/, MAX_DEPTH).length < MAX_DEPTH) return false;
  let values = 0;
  let depth = 0;
  let inString = false;
  for (let index = 0; index < line.length; index++) {
    const character = line[index];
    if (character === "\\") index++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "]" || character === "}") depth--;
    else if (character === "," || character === "[" || character === "{") {
      if (character !== ",") depth++;
      if (++values > MAX_VALUES || depth > MAX_DEPTH) return true;
    }
  }
  return false;
}
