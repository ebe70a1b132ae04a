import { configJsonSchema, isSchema, type Json } from "./config-keys.js";

const VARIABLE: Json = { type: "string", pattern: "\\$\\{" };

/**
 * The config as an editor sees it. The service reads every scalar as text and fills in variables first, whereas an
 * editor has YAML's numbers, booleans and nulls, and `${NAME}` as it was typed.
 */
export function editorSchema(): object {
  return { title: "countersign.yaml", ...loosened(configJsonSchema()) };
}

function loosened(schema: Json): Json {
  const {
    default: _default,
    oneOf,
    anyOf = oneOf,
    properties,
    additionalProperties,
    items,
    required = [],
    ...rest
  } = schema;
  if (anyOf) return { anyOf: anyOf.map(loosened) };
  if (rest.const !== undefined) return { const: rest.const };
  if (rest.enum) return { anyOf: [{ enum: rest.enum }, VARIABLE] };
  if (rest.type === "string") return { type: ["string", "number", "boolean"] };
  if (rest.type === "array") {
    const item = isSchema(items) ? loosened(items) : loosened({ type: "string" });
    return { anyOf: [{ type: "array", items: item }, ...(item.properties ? [] : [item])] };
  }
  if (rest.type !== "object") return rest;
  const entries = Object.entries(properties ?? {}).map(([key, value]) => {
    const own = isSchema(value) ? loosened(value) : {};
    const description = isSchema(value) ? value.description : undefined;
    return [key, { ...(description && { description }), ...(required.includes(key) ? own : orEmpty(own)) }];
  });
  const others = isSchema(additionalProperties) ? orEmpty(loosened(additionalProperties)) : false;
  const object: Json = {
    type: "object",
    ...(properties && { properties: Object.fromEntries(entries) }),
    ...(required.length > 0 && { required }),
    additionalProperties: others,
  };
  // A check may be written as its command alone.
  return required.join() === "run" ? { anyOf: [object, loosened({ type: "string" })] } : object;
}

/** A key without a value is the same as no key. */
function orEmpty(schema: Json): Json {
  if (schema.anyOf) return { anyOf: [...schema.anyOf, { type: "null" }] };
  return schema.type ? { ...schema, type: [schema.type, "null" as const].flat() } : schema;
}
