import type { z } from "zod";

/** A few megabytes of JSON can hold millions of empty objects, which take hundreds of megabytes to parse. */
const MAX_VALUES = 100_000;
/** `JSON.parse` takes any depth, but `JSON.stringify` runs out of stack at a few thousand. */
const MAX_DEPTH = 1000;

/** Undefined for a line that does not match the schema. CLIs print such lines, and they are ignored. */
export function parseJsonLine<Value>(schema: z.ZodType<Value>, line: string): Value | undefined {
  if (!line.startsWith("{") || !line.trimEnd().endsWith("}") || isTooComplex(line)) return undefined;
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

function isTooComplex(line: string): boolean {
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
