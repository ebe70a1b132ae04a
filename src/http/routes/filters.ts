import { z } from "zod";

/** `?state=&issue=` means no filter. */
export function filter<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => (value === "" ? undefined : value), schema);
}

export const issueFilter = filter(z.string().optional()).describe("Such as `acme/api#12` or `ENG-12`.");
export const limitFilter = filter(z.coerce.number().int().min(1).max(200).default(50));
export const cursorFilter = filter(
  z
    .string()
    .regex(/^\d{1,15}$/, "Pass the `next` of the page before.")
    .optional(),
).describe("The `next` of the page before.");
