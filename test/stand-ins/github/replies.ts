import type { z } from "zod";
import type { Json } from "./shapes.js";

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a Buffer. */
  body?: unknown;
}

/** Thrown to end a request with an error reply. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(status: number, message: string, errors?: Json[]) {
    super(message);
    this.reply = { status, body: { message, errors, status: String(status) } };
  }
}

export function found<T>(thing: T | undefined): T {
  if (thing === undefined) throw new Refusal(404, "Not Found");
  return thing;
}

export function invalid(error: Json): Refusal {
  return new Refusal(422, "Validation Failed", [error]);
}

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new Refusal(422, `Invalid request.\n\n${parsed.error.issues[0]?.message}`);
  return parsed.data;
}

export function checkLength(
  resource: string,
  field: string,
  text: string | null | undefined,
  most: number,
): void {
  if (Array.from(text ?? "").length <= most) return;
  const name = field.charAt(0).toUpperCase() + field.slice(1);
  throw invalid({
    resource,
    field,
    code: "custom",
    message: `${name} is too long (maximum is ${most} characters)`,
  });
}

/** Thirty items unless asked, a hundred at most, and a `Link` to the rest. */
export function page<T>(url: URL, items: T[], render: (item: T) => Json): Reply {
  const size = Math.min(Number(url.searchParams.get("per_page")) || 30, 100);
  const number = Number(url.searchParams.get("page")) || 1;
  const last = Math.ceil(items.length / size);
  const body = items.slice((number - 1) * size, number * size).map(render);
  function link(to: number, rel: string): string {
    const target = new URL(url);
    target.searchParams.set("page", String(to));
    return `<${target.href}>; rel="${rel}"`;
  }
  const links = [
    ...(number > 1 ? [link(number - 1, "prev"), link(1, "first")] : []),
    ...(number < last ? [link(number + 1, "next"), link(last, "last")] : []),
  ];
  return { status: 200, body, headers: links.length > 0 ? { link: links.join(", ") } : {} };
}
