import {
  alternativesOf,
  configJsonSchema,
  type ConfigKey,
  isSchema,
  type Json,
  keysOf,
} from "./config-keys.js";
import { code, page, table } from "./markdown.js";

export function configPage(): string {
  const keys = keysOf(configJsonSchema());
  const topLevel = keys.filter(({ path }) => !path.includes("."));
  const sections = topLevel.flatMap(({ path }) => {
    const children = keys.filter((key) => key.path !== path && key.path.split(/[.[]/)[0] === path);
    return children.length > 0 ? [`## ${code(path)}`, keyTable(children)] : [];
  });
  return page("Config keys", "src/config/schema/", [
    "Every key of `countersign.yaml`. `NAME` stands for a name of your choice, and `[]` for each item of a list. " +
      "[Config files](config-files.md) explains how values are written, and when a change takes effect.",
    "## Top level",
    keyTable(topLevel),
    ...sections,
  ]);
}

/** Rows that are the same for several kinds of agent or channel become one row that names those kinds. */
function keyTable(keys: ConfigKey[]): string {
  const kindCount = new Set(keys.map(({ kind }) => kind)).size;
  const rows = new Map<string, { key: ConfigKey; types: Set<string>; kinds: string[] }>();
  for (const key of keys) {
    const id = [key.path, defaultOf(key), key.schema.description].join("\n");
    const row = rows.get(id) ?? { key, types: new Set<string>(), kinds: [] };
    row.types.add(typeOf(key.schema));
    if (key.kind) row.kinds.push(code(key.kind));
    rows.set(id, row);
  }
  return table(
    ["Key", "Type", "Default", "Meaning"],
    [...rows.values()].map(({ key, types, kinds }) => {
      const only = kinds.length > 0 && kinds.length < kindCount ? ` For ${kinds.join(", ")}.` : "";
      return [code(key.path), [...types].join(", "), defaultOf(key), `${key.schema.description}${only}`];
    }),
  );
}

function typeOf(schema: Json): string {
  const alternatives = alternativesOf(schema);
  if (alternatives.length > 0) return [...new Set(alternatives.map(typeOf))].join(" or ");
  if (schema.title) return schema.title;
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => code(String(value))).join(", ");
  if (schema.type === "array")
    return isSchema(schema.items) && schema.items.enum ? `list of ${typeOf(schema.items)}` : "list";
  return schema.type === "object" ? "map" : "text";
}

/** Blank for a key that is unset or empty by default. */
function defaultOf({ required, schema: { default: value } }: ConfigKey): string {
  if (value === undefined) return required ? "required" : "";
  if (Array.isArray(value)) return value.length > 0 ? code(`[${value.join(", ")}]`) : "";
  if (typeof value === "string") return value && code(value);
  return typeof value === "object" ? "" : code(JSON.stringify(value));
}
