import { z } from "zod";

export function listOf<T extends z.ZodType>(node: T): z.ZodObject<{ nodes: z.ZodArray<T> }> {
  return z.object({ nodes: z.array(node) });
}

export const succeeded = z.object({ success: z.literal(true) });
