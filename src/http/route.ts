// The one way to declare a public route. Its schemas parse the request, type the reply and make the OpenAPI document.
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteShorthandOptions } from "fastify";
import type { z } from "zod";
import { parseInput } from "./errors.js";

type Fields = z.ZodObject | undefined;
type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;

export interface Operation<
  Params extends Fields = Fields,
  Query extends Fields = Fields,
  Headers extends Fields = Fields,
  Body extends Fields = Fields,
  Reply extends z.ZodType = z.ZodType,
> {
  /** What a generated client calls it. */
  id: string;
  method: "GET" | "POST" | "DELETE";
  url: string;
  summary: string;
  /** It needs no token. The scope that it is declared in does the asking. */
  open?: true;
  params?: Params;
  query?: Query;
  headers?: Headers;
  body?: Body;
  /** Describes a JSON body that the handler reads as bytes. */
  rawBody?: string;
  /** A string is sent as plain text, and anything else as JSON. */
  reply: Reply;
  /** What each status means, beyond bad input, a missing token and a failure of the service. */
  statuses: Record<number, string>;
}

declare module "fastify" {
  interface FastifyContextConfig {
    operation?: Operation;
  }
}

export function route<
  Reply extends z.ZodType,
  Params extends Fields = undefined,
  Query extends Fields = undefined,
  Headers extends Fields = undefined,
  Body extends Fields = undefined,
>(
  app: FastifyInstance,
  operation: Operation<Params, Query, Headers, Body, Reply> & { options?: RouteShorthandOptions },
  handle: (
    input: { params: Parsed<Params>; query: Parsed<Query>; headers: Parsed<Headers>; body: Parsed<Body> },
    reply: FastifyReply,
    request: FastifyRequest,
  ) => z.output<Reply> | Promise<z.output<Reply>>,
): void {
  const { method, url, options } = operation;
  app.route({
    ...options,
    method,
    url,
    config: { operation },
    handler(request, reply) {
      const input = {
        params: parse(operation.params, request.params),
        query: parse(operation.query, request.query),
        headers: parse(operation.headers, request.headers),
        body: parse(operation.body, request.body),
      };
      return handle(input, reply, request);
    },
  });
}

/** Fills with the operations that are declared from now on, in `app` and in its scopes. */
export function collectOperations(app: FastifyInstance): ReadonlySet<Operation> {
  const operations = new Set<Operation>();
  app.addHook("onRoute", ({ config }) => {
    if (config?.operation) operations.add(config.operation);
  });
  return operations;
}

function parse<Schema extends Fields>(schema: Schema | undefined, input: unknown): Parsed<Schema> {
  return (schema && parseInput(schema, input)) as Parsed<Schema>;
}
