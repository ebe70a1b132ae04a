import { stat } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "dotenv";
import { mapValues } from "../common/map-values.js";
import { readTextFile } from "./text-file.js";
import { closest, type KeyPath, type Problem } from "./validation/problems.js";
import { isMapping } from "./yaml-file.js";

export type ConfigVariables = ReadonlyMap<string, string>;

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

/** The environment wins over the `.env` in `dir`. */
export async function readVariables(
  dir: string,
  environment: Record<string, string | undefined>,
): Promise<ConfigVariables> {
  const file = join(dir, ".env");
  // A Python virtual environment is often named .env too.
  const isFolder = await stat(file).then(
    (stats) => stats.isDirectory(),
    () => false,
  );
  const source = isFolder ? undefined : await readTextFile(file);
  const variables = new Map(Object.entries(parse(source ?? "")));
  for (const [name, value] of Object.entries(environment)) {
    if (value !== undefined) variables.set(name, value);
  }
  return variables;
}

/**
 * Fills in `${NAME}`, and turns a key without a value into an absent one. It works on parsed data,
 * so nothing in a variable is ever read as YAML.
 */
export function substitute(
  data: unknown,
  variables: ConfigVariables,
): { data: unknown; used: ConfigVariables; problems: Problem[] } {
  const used = new Map<string, string>();
  const problems: Problem[] = [];

  function fill(value: unknown, path: KeyPath): unknown {
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, index]));
    if (isMapping(value)) return mapValues(value, (item, key) => fill(item, [...path, key]));
    if (typeof value !== "string" || isShellCommand(path)) return value ?? undefined;
    return value.replace(REFERENCE, (match, name: string | undefined) => {
      if (match === "$${") return "${";
      const found = name === undefined ? undefined : variables.get(name);
      if (name !== undefined && found !== undefined) used.set(name, found);
      else problems.push({ path, message: explain(name, variables) });
      return found ?? match;
    });
  }

  return { data: fill(data, []), used, problems };
}

/** In a shell command, `${NAME}` is left for the shell to expand. */
function isShellCommand(path: KeyPath): boolean {
  const [section, _repo, key, name, field = "run"] = path;
  if (section === "workflows") return path.at(-1) === "run";
  if (section !== "repos") return false;
  if (key === "install") return name !== "files";
  if (key === "checks") return field === "run" || field === "focus";
  return key === "setup" || key === "teardown" || key === "services";
}

function explain(name: string | undefined, variables: ConfigVariables): string {
  if (name === undefined)
    return 'Write a variable as ${NAME}, with no default. For a literal "${", write "$${".';
  const meant = closest(name, [...variables.keys()]);
  const hint = meant ? ` Did you mean ${meant}?` : "";
  return `The variable ${name} is not set. Set it in the environment or in a .env beside this file.${hint}`;
}
