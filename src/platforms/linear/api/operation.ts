import { z } from "zod";

export interface GraphqlOperation<T> {
  name: string;
  query: string;
  result: z.ZodType<T>;
}

export function operation<Shape extends z.ZodRawShape>(
  query: string,
  shape: Shape,
): GraphqlOperation<z.infer<z.ZodObject<Shape>>> {
  return { name: /^\w+ (\w+)/.exec(query)?.[1] ?? "a request", query, result: z.object(shape) };
}

export function listOf<T extends z.ZodType>(node: T): z.ZodObject<{ nodes: z.ZodArray<T> }> {
  return z.object({ nodes: z.array(node) });
}

export const succeeded = z.object({ success: z.literal(true) });
