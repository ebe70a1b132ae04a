import type { z } from "zod";

/** A line of a few megabytes can spell millions of empty objects, which would take hundreds to parse. */
const MAX_VALUES = 100_000;

/** Undefined for a line that is not JSON of this shape. CLIs print those too, and they mean nothing. */
export function parseJsonLine<Value>(schema: z.ZodType<Value>, line: string): Value | undefined {
  if (!line.startsWith("{") || !line.trimEnd().endsWith("}") || hasTooManyValues(line)) return undefined;
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

function hasTooManyValues(line: string): boolean {
  if (line.length <= MAX_VALUES) return false;
  let values = 0;
  let inString = false;
  for (let index = 0; index < line.length && values <= MAX_VALUES; index++) {
    const character = line[index];
    if (character === "\\") index++;
    else if (character === '"') inString = !inString;
    else if (!inString && (character === "," || character === "[" || character === "{")) values++;
  }
  return values > MAX_VALUES;
}
