import { z } from "zod";

export interface Operation<T> {
  name: string;
  query: string;
  result: z.ZodType<T>;
}

export function operation<Shape extends z.ZodRawShape>(
  query: string,
  shape: Shape,
): Operation<z.infer<z.ZodObject<Shape>>> {
  return { name: /^\w+ (\w+)/.exec(query)?.[1] ?? "a request", query, result: z.object(shape) };
}
