// A route's zod schemas parse its request, type its handler and describe it in the OpenAPI document.
import { readFileSync } from "node:fs";
import swagger from "@fastify/swagger";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifySchema,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import {
  createJsonSchemaTransform,
  createJsonSchemaTransformObject,
  type ZodTypeProvider,
} from "fastify-type-provider-zod";
import { z } from "zod";
import { errorSchema } from "./errors.js";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

type Responses<Body> = Record<number, { description: string; content: Record<string, { schema: Body }> }>;

const OPENAPI_VERSION = "3.1.0";

const zodToJsonConfig: z.core.ToJSONSchemaParams = {
  override({
    zodSchema: {
      _zod: { def },
    },
    jsonSchema,
  }) {
    // A later release may add fields to a reply, and a client must not refuse them. Requests use strict objects.
    if (def.type === "object" && !def.catchall) delete jsonSchema.additionalProperties;
    if (jsonSchema.format === "date-time" || jsonSchema.format === "date") delete jsonSchema.pattern;
  },
};

/** The options of a route that the OpenAPI document lists. */
export function operation<Schema>(operationId: string, summary: string, schema: Schema): { schema: Schema } {
  return { schema: { operationId, summary, ...schema } };
}

/** A route's `response` schema, from what each status means. A 2xx status carries `body`, and any other an error. */
export function responses<Body extends z.ZodType>(
  body: Body,
  meanings: Record<string, string>,
): Responses<Body> {
  return Object.fromEntries(
    Object.entries(meanings).map(([status, description]) => {
      const schema = status.startsWith("2") ? body : errorSchema;
      const type = schema instanceof z.ZodString ? "text/plain" : "application/json";
      return [status, { description, content: { [type]: { schema } } }];
    }),
  ) as Responses<Body>;
}

/** Documents every route that is declared after this call and has an `operationId`. */
export async function registerOpenApi(app: App): Promise<void> {
  const manifest = readFileSync(new URL("../../package.json", import.meta.url), "utf8");
  const { version } = z.object({ version: z.string() }).parse(JSON.parse(manifest));
  const describeRoute = createJsonSchemaTransform({ zodToJsonConfig });
  const addNamedSchemas = createJsonSchemaTransformObject({ zodToJsonConfig });
  await app.register(swagger, {
    openapi: {
      openapi: OPENAPI_VERSION,
      info: { title: "Countersign", version },
      components: {
        securitySchemes: {
          token: { type: "http", scheme: "bearer", description: "`countersign token` prints it." },
        },
      },
    },
    convertConstToEnum: false,
    transform: (route) => describeRoute({ ...route, schema: withDefaults(route.schema) }),
    transformObject(source) {
      const document = addNamedSchemas(source);
      // Each named schema also gets an input variant, which no request uses.
      const schemas = "components" in document ? (document.components?.schemas ?? {}) : {};
      for (const name of Object.keys(schemas)) if (name.endsWith("Input")) delete schemas[name];
      return document;
    },
  });
}

export function openApiRoute(app: App): void {
  const response = responses(z.looseObject({ openapi: z.string() }), { 200: "This document." });
  const options = operation("getOpenApi", "Describe the API", { response });
  app.get("/api/v1/openapi.json", options, () => ({ ...app.swagger(), openapi: OPENAPI_VERSION }));
}

/** Adds the token, unless the route sets `security: []`, and the failures that routes have in common. */
function withDefaults(schema: FastifySchema = {}): FastifySchema {
  const { operationId, security = [{ token: [] }], params, querystring, headers, body, response } = schema;
  if (operationId === undefined) return { hide: true };
  const common = responses(errorSchema, {
    ...(Boolean(params ?? querystring ?? headers ?? body) && { 400: "The input is wrong." }),
    ...(security.length > 0 && {
      401: "The token is missing or wrong.",
      429: "Too many wrong tokens have been tried. Wait for Retry-After seconds.",
      503: "Redis is down, slow or full.",
    }),
    default: "Any other failure.",
  });
  return { ...schema, security, response: Object.assign(common, response) };
}
