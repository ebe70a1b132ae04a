import type { FastifySchemaValidationError } from "fastify";
import { z } from "zod";

export const errorSchema = z.object({ error: z.string() }).meta({ id: "Error" });

export class HttpError extends Error {
  override name = "HttpError";

  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Such as `labels.0: Too small; repo: Invalid input`. */
export function invalidInput(issues: FastifySchemaValidationError[]): HttpError {
  const problems = issues.map(({ instancePath, message }) =>
    [instancePath.slice(1).replaceAll("/", "."), message].filter(Boolean).join(": "),
  );
  return new HttpError(400, problems.join("; "));
}
