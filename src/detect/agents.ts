import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Environment, findProgram } from "../agents/program.js";

/** In order of preference. `home` is the variable that moves the CLI's `folder`. */
const CLIS = [
  {
    kind: "claude",
    keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    login: { home: "CLAUDE_CONFIG_DIR", folder: ".claude", file: ".credentials.json" },
  },
  {
    kind: "codex",
    keys: ["CODEX_API_KEY", "OPENAI_API_KEY"],
    login: { home: "CODEX_HOME", folder: ".codex", file: "auth.json" },
  },
  {
    kind: "gemini",
    keys: ["GEMINI_API_KEY"],
    login: { home: null, folder: ".gemini", file: "oauth_creds.json" },
  },
  {
    kind: "copilot",
    keys: ["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
    login: { home: "COPILOT_HOME", folder: ".copilot", file: "config.json" },
  },
] as const;

export const DETECTABLE_KINDS: readonly string[] = CLIS.map(({ kind }) => kind);

export interface DetectedAgent {
  kind: (typeof CLIS)[number]["kind"];
  program: string;
  /** The name of the variable that holds its key, if one is set. */
  key?: string;
  /** Its login file, if there is one and no key. */
  login?: string;
}

/** The coding agents on PATH, those that are signed in first. Nothing is run, and no file is read. */
export function detectAgents(environment: Environment): DetectedAgent[] {
  const found = CLIS.flatMap(({ kind, keys, login: { home, folder, file } }): DetectedAgent[] => {
    const program = findProgram(kind, {}, environment);
    if (program === undefined) return [];
    const key = keys.find((name) => environment[name]);
    if (key) return [{ kind, program, key }];
    const dir = (home && environment[home]) || (environment.HOME && join(environment.HOME, folder));
    return [
      dir && existsSync(join(dir, file)) ? { kind, program, login: join(dir, file) } : { kind, program },
    ];
  });
  return found.toSorted((a, b) => Number(isSignedIn(b)) - Number(isSignedIn(a)));
}

export function isSignedIn({ key, login }: DetectedAgent): boolean {
  return key !== undefined || login !== undefined;
}
