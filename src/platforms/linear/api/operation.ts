import { z } from "zod";
import { issueSchema } from "../../../dispatch/model/issue.js";

export interface GraphqlOperation<T> {
  name: string;
  query: string;
  result: z.ZodType<T>;
}

export const id = z.object({ id: z.string() });
export const issueFields = issueSchema.omit({ tracker: true });
export const succeeded = z.object({ success: z.literal(true) });

export function operation<Shape extends z.ZodRawShape>(
  query: string,
  shape: Shape,
): GraphqlOperation<z.infer<z.ZodObject<Shape>>> {
  return { name: /^\w+ (\w+)/.exec(query)?.[1] ?? "a request", query, result: z.object(shape) };
}

/** A mutation whose one field answers with `success` alone. */
export function mutation(query: string): GraphqlOperation<unknown> {
  const [, field = ""] = /\{\s*(\w+)/.exec(query) ?? [];
  return operation(query, { [field]: succeeded });
}

export function listOf<T extends z.ZodType>(node: T): z.ZodObject<{ nodes: z.ZodArray<T> }> {
  return z.object({ nodes: z.array(node) });
}
