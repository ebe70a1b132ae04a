import { z } from "zod";
import type { PlatformRules } from "../platforms.js";
import { type Settings, settingsSchemaFor } from "../schema/settings.js";
import { isMapping } from "../yaml-file.js";
import { type KeyPath, type Problem, suggest } from "./problems.js";

const SHAPE_ADVICE: Record<string, string> = {
  string: "Write a single value here. Put it in quotes if it starts with { or [.",
  array: "Write a list here: [one, two], or a line for each item, starting with a dash.",
};

/** Parses the file's data, with error messages meant for its author. */
export function parseSettings(
  data: unknown,
  platforms: PlatformRules[],
): { settings?: Settings; problems: Problem[] } {
  const result = settingsSchemaFor(platforms).safeParse(data ?? {}, { error: describe });
  if (result.success) return { settings: result.data, problems: [] };
  return { problems: result.error.issues.flatMap((issue) => toProblems(issue, [])) };
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "unrecognized_keys": {
      // The schema is available only here. `toProblems` splits this message into one line per key.
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      return issue.keys.map((key) => `Unknown key. ${suggest(key, known)}`).join("\n");
    }
    case "invalid_type":
      if (issue.input === undefined) return "This is required. Give it a value.";
      return SHAPE_ADVICE[issue.expected] ?? 'Write "key: value" pairs here.';
    case "invalid_value":
      return `Unknown value. ${suggest(String(issue.input), issue.values.map(String))}`;
    case "invalid_union":
      return describeKind(issue.input, z.array(z.string()).catch([]).parse(issue.options));
    default:
      return undefined;
  }
}

function describeKind(input: unknown, kinds: string[]): string {
  const kind = isMapping(input) ? input.kind : undefined;
  if (typeof kind !== "string") return `This is required. ${suggest("", kinds)}`;
  return `This kind is unknown. ${suggest(kind, kinds)}`;
}

function toProblems(issue: z.core.$ZodIssue, parent: KeyPath): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === "invalid_key") return issue.issues.flatMap((inner) => toProblems(inner, path));
  if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message }];
  const advice = issue.message.split("\n");
  return issue.keys.map((key, index) => ({ path: [...path, key], message: advice[index] ?? "" }));
}
