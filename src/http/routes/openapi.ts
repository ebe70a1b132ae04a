import { readFileSync } from "node:fs";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { errorSchema } from "../errors.js";
import { type Operation, route } from "../route.js";

type JsonSchema = z.core.JSONSchema.JSONSchema;
/** The schemas that have an `id`, by that id. */
type Components = Record<string, JsonSchema>;

const documentSchema = z.looseObject({ openapi: z.string() });
type Document = z.infer<typeof documentSchema>;

export function openApiRoute(app: FastifyInstance, operations: ReadonlySet<Operation>): void {
  let document: Document | undefined;
  route(
    app,
    {
      id: "getOpenApi",
      method: "GET",
      url: "/api/v1/openapi.json",
      summary: "Describe the API",
      reply: documentSchema,
      statuses: { 200: "This document." },
    },
    () => (document ??= documentOf(operations)),
  );
}

function documentOf(operations: ReadonlySet<Operation>): Document {
  const schemas: Components = {};
  const paths: Record<string, object> = {};
  for (const operation of operations) {
    const path = operation.url.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describe(operation, schemas) };
  }
  const manifest = readFileSync(new URL("../../../package.json", import.meta.url), "utf8");
  const { version } = z.object({ version: z.string() }).parse(JSON.parse(manifest));
  const token = { type: "http", scheme: "bearer", description: "`countersign token` prints it." };
  return {
    openapi: "3.1.0",
    info: { title: "Countersign", version },
    paths,
    components: { schemas, securitySchemes: { token } },
  };
}

function describe(operation: Operation, components: Components): object {
  const { id, summary, open, params, query, headers, body, rawBody } = operation;
  const parameters = Object.entries({ path: params, query, header: headers }).flatMap(([place, fields]) => {
    const { properties = {}, required = [] } = fields ? jsonSchemaOf(fields, "input", components) : {};
    return Object.entries(properties).map(([name, schema]) => ({
      name,
      in: place,
      required: required.includes(name),
      description: typeof schema === "object" ? schema.description : undefined,
      schema,
    }));
  });
  const accepted = body ? jsonSchemaOf(body, "input", components) : rawBody && { type: "object" };
  return {
    operationId: id,
    summary,
    security: open ? [] : [{ token: [] }],
    parameters,
    ...(accepted && {
      requestBody: {
        required: true,
        description: rawBody,
        content: { "application/json": { schema: accepted } },
      },
    }),
    responses: responsesOf(operation, components),
  };
}

function responsesOf(operation: Operation, components: Components): object {
  const { open, params, query, headers, body, reply, statuses } = operation;
  const meanings = {
    ...((params ?? query ?? headers ?? body) && { 400: "The input is wrong." }),
    ...(!open && {
      401: "The token is missing or wrong.",
      429: "Too many wrong tokens have been tried. Wait for Retry-After seconds.",
      503: "Redis is down, slow or full.",
    }),
    ...statuses,
    default: "Any other failure.",
  };
  return Object.fromEntries(
    Object.entries(meanings).map(([status, description]) => {
      const schema = jsonSchemaOf(status.startsWith("2") ? reply : errorSchema, "output", components);
      const type = schema.type === "string" ? "text/plain" : "application/json";
      return [status, { description, content: { [type]: { schema } } }];
    }),
  );
}

/** Moves the named schemas that it meets into `components`. */
function jsonSchemaOf(schema: z.ZodType, io: "input" | "output", components: Components): JsonSchema {
  // Inside an array, a schema that has a name itself becomes a reference too.
  const generated = z.toJSONSchema(z.array(schema), {
    io,
    override({ jsonSchema }) {
      // A later release may add fields to a reply, and a client must not refuse them.
      if (io === "output" && jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
      if (jsonSchema.format === "date-time" || jsonSchema.format === "date") delete jsonSchema.pattern;
    },
  });
  const json = JSON.stringify(generated).replaceAll('"#/$defs/', '"#/components/schemas/');
  const { items, $defs } = JSON.parse(json) as { items: JsonSchema; $defs?: Components };
  Object.assign(components, $defs);
  return items;
}
