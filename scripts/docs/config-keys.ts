import { z } from "zod";
import { settingsSchema } from "../../src/service/config.js";

export type Json = z.core.JSONSchema.BaseSchema;

export interface ConfigKey {
  /** Such as `repos.NAME.setup` or `notify[].url`. */
  path: string;
  schema: Json;
  required: boolean;
  /** The `kind` of agent or channel that takes the key. Such a path is listed once for each kind. */
  kind: string | undefined;
}

/** The config as it is written in the file, with each key's description and default. */
export function configJsonSchema(): Json {
  return z.toJSONSchema(settingsSchema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    // Zod leaves out the default of any value that is transformed, which includes every number and boolean here.
    override: ({
      zodSchema: {
        _zod: { def },
      },
      jsonSchema,
    }) => {
      if (def.type === "default") jsonSchema.default = def.defaultValue;
    },
  });
}

/** Every key under `schema`, at any depth, with each parent before its children. */
export function keysOf(schema: Json, parent = "", parentKind?: string): ConfigKey[] {
  const { properties = {}, additionalProperties, items, required = [] } = schema;
  const ownKind = isSchema(properties.kind) ? properties.kind.const : undefined;
  const kind = typeof ownKind === "string" ? ownKind : parentKind;
  return [
    ...alternativesOf(schema).flatMap((alternative) => keysOf(alternative, parent, kind)),
    ...(isSchema(items) ? keysOf(items, `${parent}[]`, kind) : []),
    ...(isSchema(additionalProperties) ? keysOf(additionalProperties, `${parent}.NAME`, kind) : []),
    ...Object.entries(properties).flatMap(([name, value]) => {
      // `not` marks a key that is declared only to be rejected with a helpful message.
      if (!isSchema(value) || value.not) return [];
      const path = parent ? `${parent}.${name}` : name;
      return [{ path, schema: value, required: required.includes(name), kind }, ...keysOf(value, path, kind)];
    }),
  ];
}

export function alternativesOf({ anyOf, oneOf }: Json): Json[] {
  return anyOf ?? oneOf ?? [];
}

export function isSchema(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
