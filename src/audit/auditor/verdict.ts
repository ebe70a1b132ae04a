import { z } from "zod";

/** Models write `null` for a field that they have nothing to say in, as often as they leave it out. */
function omissible<Field extends z.ZodType>(
  field: Field,
): z.ZodOptional<z.ZodType<z.output<Field> | undefined>> {
  return field
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

const criterionSchema = z.object({
  criterion: z.string().trim().min(1),
  item: omissible(z.int().positive()).describe(
    "The number that the prompt gave this task-list item, if any.",
  ),
  status: z.enum(["met", "unmet", "unverifiable"]),
  evidence: z.array(z.string()).describe("Each one is path, path:line, path:from-to or check:NAME."),
  note: omissible(z.string()),
});

const findingSchema = z.object({
  id: z.string(),
  justified: z.boolean(),
  note: omissible(z.string()),
});

/** Only the shape. `readVerdict` also checks the rules in verdict-rules.ts. */
export const verdictSchema = z.object({
  auditId: z.string().describe("The audit id from the prompt."),
  pass: z.boolean(),
  criteria: z.array(criterionSchema),
  findings: z.array(findingSchema).default([]).describe("One answer for each finding in the prompt."),
  gaps: z.array(z.string()).describe("What must change. Empty in a pass; at least one in a fail."),
  testResults: omissible(z.string()),
});

export type Verdict = z.infer<typeof verdictSchema>;

/** For agents that support structured output. */
export function verdictJsonSchema(): object {
  return z.toJSONSchema(verdictSchema, { io: "input", target: "draft-7" });
}
