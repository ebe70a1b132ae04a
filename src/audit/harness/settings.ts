import { SaxesParser } from "saxes";
import { parse as parseToml, TomlError } from "smol-toml";
import { parseDocument, Scalar, visit as visitYaml } from "yaml";
import { z } from "zod";
import { parse } from "../syntax/parse.js";
import { field, isString, namedChildren, stringValue, type SyntaxNode } from "../syntax/tree.js";

/** One value in a config file. A list gives one for each item. */
export interface Setting {
  /** The names that lead to it, joined by dots. */
  key: string;
  value: string;
}

export const Table = z.record(z.string(), z.unknown());
export type Table = z.infer<typeof Table>;

const DEEPEST = 12;

/** Reads any config format without running it. Values that a JavaScript config computes are not seen. */
export async function settingsOf(path: string, text: string): Promise<Setting[]> {
  if (/\.toml$|\.cargo\/config$/.test(path)) return flatten(parseTable(path, text));
  if (/\.ya?ml$/.test(path)) return yamlSettings(text);
  if (path.endsWith(".xml")) return xmlSettings(text);
  if (/\.[cm]?[jt]s$/.test(path)) return objectSettings((await parse(path, text)).root, []);
  // JSON, even with comments and trailing commas, is a JavaScript expression.
  if (/\.jsonc?$/.test(path) || text.trimStart().startsWith("{"))
    return objectSettings((await parse("settings.js", `(${text}\n)`)).root, []);
  if (/ignore$|\.mvn\/\w+\.config$/.test(path)) {
    const key = path.endsWith("ignore") ? "ignore" : "addopts";
    return (text.match(/^[^#!\s].*/gm) ?? []).map((value) => ({ key, value }));
  }
  return iniSettings(text);
}

/** Null for a file that its own tool could not read either. */
export function parseTable(path: string, text: string): Table | null {
  try {
    const parsed: unknown = path.endsWith(".json")
      ? JSON.parse(text.replace(/^\uFEFF/, ""))
      : parseToml(text, { integersAsBigInt: true });
    return Table.safeParse(parsed).data ?? null;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TomlError) return null;
    throw error;
  }
}

function flatten(root: unknown): Setting[] {
  const settings: Setting[] = [];
  let budget = 50_000;
  function visit(value: unknown, keys: string[], depth: number): void {
    if (depth > DEEPEST || (budget -= 1) < 0 || value === null || value === undefined) return;
    if (typeof value === "string") settings.push({ key: keys.join("."), value });
    else if (typeof value === "number" || typeof value === "bigint" || typeof value === "boolean")
      settings.push({ key: keys.join("."), value: String(value) });
    else if (Array.isArray(value)) for (const item of value) visit(item, keys, depth + 1);
    else for (const [name, item] of Object.entries(value)) visit(item, [...keys, name], depth + 1);
  }
  visit(root, [], 0);
  return settings;
}

/** Aliases are not followed: they can multiply a small file, or name nothing. */
function yamlSettings(text: string): Setting[] {
  const document = parseDocument(text, { uniqueKeys: false, logLevel: "silent" });
  if (document.errors.length > 0) return [];
  visitYaml(document, { Alias: () => new Scalar(null) });
  return flatten(document.toJS());
}

function objectSettings(node: SyntaxNode, keys: string[]): Setting[] {
  const [key, value] = [field(node, "key"), field(node, "value")];
  if (key && value) return objectSettings(value, [...keys, stringValue(key)].slice(-DEEPEST));
  const isValue = isString(node) || node.children.length === 0 || /^(?:-\d+|[\w$.]+)$/.test(node.text);
  if (!isValue) return namedChildren(node).flatMap((child) => objectSettings(child, keys));
  return [{ key: keys.join("."), value: stringValue(node).replaceAll("\\\\", "\\") }];
}

function xmlSettings(text: string): Setting[] {
  const settings: Setting[] = [];
  const open: string[] = [];
  const add = (content: string): void => {
    if (content.trim()) settings.push({ key: open.slice(-DEEPEST).join("."), value: content.trim() });
  };
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => open.push(name));
  parser.on("closetag", () => open.pop());
  parser.on("text", add);
  parser.on("cdata", add);
  // Maven accepts more than strict XML does, such as HTML entities, so parsing goes on after an error.
  parser.on("error", () => {});
  parser.write(text).close();
  return settings;
}

function iniSettings(text: string): Setting[] {
  const settings: Setting[] = [];
  let section = "";
  let key = "";
  for (const line of text.split(/\r?\n/).filter((each) => !/^\s*(?:[#;]|$)/.test(each))) {
    const [, name, value = line] = /^([\w.-]+)\s*[=:](.*)/.exec(line) ?? [];
    if (name) key = `${section}${name}`;
    if (line.startsWith("[")) section = `${line.trim().slice(1, -1)}.`;
    else if (value.trim()) settings.push({ key, value: value.trim() });
  }
  return settings;
}
