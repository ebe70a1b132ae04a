import { dirname, join, resolve } from "node:path";
import { loginFiles } from "./logins.js";
import { resolvePaths } from "./paths.js";
import { type PlatformRules, setUpIn, valueFor } from "./platforms.js";
import { loadPrompts } from "./prompts.js";
import { resolveSchedules } from "./schema/schedules.js";
import type { Config, Settings } from "./schema/settings.js";
import { resolveWorkflows } from "./schema/workflows.js";
import { collectSecrets, inheritedKeysOf } from "./secrets.js";
import { readSigningKeys } from "./signing-keys.js";
import { findInconsistencies, findMissingMounts } from "./validation/consistency.js";
import { formatPath } from "./validation/problems.js";
import { parseSettings } from "./validation/schema.js";
import { workflowProblems } from "./validation/workflows.js";
import { readVariables, substitute } from "./variables.js";
import { isMapping, YamlFile } from "./yaml-file.js";

export interface ConfigUse {
  /** For a command that works on the current repository alone, and needs no tracker, channel, Redis or `url`. */
  local?: boolean;
  /** Changes what the file says before it is checked, as a flag does. */
  amend?: (data: Record<string, unknown>) => Record<string, unknown>;
  /** The top-level keys to read. Nothing that is wrong with the others matters. */
  only?: string[];
}

const SERVICE_KEYS = ["server", "redis", "notify", "people", "schedules"];

/** Throws a `SetupError` that gives, for each problem, the file, the line, the key and the fix. */
export async function readConfig(
  platforms: PlatformRules[],
  file: string,
  environment: Record<string, string | undefined>,
  { local = false, amend, only }: ConfigUse = {},
): Promise<Config> {
  const yaml = await YamlFile.read(resolve(file), "Create it, or name another file with --config.", only);
  const dir = dirname(yaml.file);

  const platformKeys = platforms.flatMap(({ name, section }) => (section ? [name] : []));
  const unused = new Set([...SERVICE_KEYS, ...platformKeys]);
  const data =
    local && isMapping(yaml.data)
      ? Object.fromEntries(Object.entries(yaml.data).filter(([key]) => !unused.has(key)))
      : (yaml.data ?? (only && {}));
  const filled = substitute(data, await readVariables(dir, environment));
  const parsed = parseSettings(amend && isMapping(filled.data) ? amend(filled.data) : filled.data, platforms);
  // A value with an unset variable would fail validation too, so only the variable is reported.
  const unfilled = new Set(filled.problems.map(({ path }) => formatPath(path)));
  const problems = [
    ...filled.problems,
    ...parsed.problems.filter(({ path }) => !unfilled.has(formatPath(path))),
  ];
  if (!parsed.settings) throw yaml.error(problems);
  yaml.refuse([
    ...problems,
    ...findInconsistencies(parsed.settings, platforms, local),
    ...findMissingMounts(parsed.settings, dir),
  ]);

  const keyed = await readKeyFiles(parsed.settings, platforms, yaml);
  const settings = {
    ...resolvePaths(parsed.settings, dir),
    schedules: resolveSchedules(parsed.settings),
    ...keyed.sections,
  };
  const signingKeys = await readSigningKeys(settings, yaml);
  const prompts = await loadPrompts(settings.prompts);
  yaml.refuse(workflowProblems(settings, prompts));
  return {
    ...settings,
    templates: prompts,
    roles: prompts.roles,
    resolvedWorkflows: resolveWorkflows(settings.workflows, prompts.roles),
    platformKeys,
    file: yaml.file,
    secrets: [
      ...collectSecrets(settings, platforms, filled.used, environment),
      ...signingKeys.map(({ text }) => text),
    ],
    secretFiles: [
      yaml.file,
      join(dir, ".env"),
      ...keyed.files,
      ...loginFiles(settings),
      ...signingKeys.map((key) => key.file),
    ],
    inheritedKeys: inheritedKeysOf(settings, environment),
  };
}

async function readKeyFiles(
  settings: Settings,
  platforms: PlatformRules[],
  yaml: YamlFile,
): Promise<{ sections: object; files: string[] }> {
  const sections: Record<string, unknown> = {};
  const files: string[] = [];
  for (const platform of setUpIn(settings, platforms)) {
    const read = await platform.section?.readKeyFiles?.(valueFor(platform, settings), yaml);
    if (!read) continue;
    sections[platform.name] = read.section;
    files.push(...read.files);
  }
  return { sections, files };
}
