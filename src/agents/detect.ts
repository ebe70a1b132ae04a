import { findProgram } from "../sandbox/filesystem/paths.js";
import type { Environment } from "./cli/program.js";

/** In order of preference. */
export const DETECTABLE_KINDS = ["claude", "codex", "gemini", "copilot"] as const;
export type DetectableKind = (typeof DETECTABLE_KINDS)[number];

interface Keys {
  /** Any one of these is enough. The first is the usual one. */
  variables: readonly [string, ...string[]];
  howToGet: string;
}

// Login files are not detected: a run would refresh the single-use token, and sign the user out.
const KEYS: Record<DetectableKind, Keys> = {
  claude: {
    variables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    howToGet:
      "Create an API key at https://console.anthropic.com/settings/keys (ANTHROPIC_API_KEY). " +
      "With a subscription, run `claude setup-token` for a long-lived token (CLAUDE_CODE_OAUTH_TOKEN).",
  },
  codex: {
    variables: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    howToGet: "Create an API key at https://platform.openai.com/api-keys (OPENAI_API_KEY).",
  },
  gemini: {
    variables: ["GEMINI_API_KEY"],
    howToGet: "Create an API key at https://aistudio.google.com/apikey (GEMINI_API_KEY).",
  },
  copilot: {
    variables: ["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
    howToGet:
      "Create a fine-grained token at https://github.com/settings/personal-access-tokens/new, " +
      'with the "Copilot Requests" permission and no other (COPILOT_GITHUB_TOKEN).',
  },
};

export interface DetectedAgent {
  kind: DetectableKind;
  program: string;
  /** The name of the variable that holds its key, if one is set. */
  key?: string;
}

/** The coding agents on PATH, those that have a key first. Nothing is run, and no file is read. */
export function detectAgents(environment: Environment): DetectedAgent[] {
  const found = DETECTABLE_KINDS.flatMap((kind): DetectedAgent[] => {
    const program = findProgram(kind, environment.PATH ?? "");
    return program === undefined ? [] : [{ kind, program, key: keyIn(environment, kind) }];
  });
  return found.toSorted((a, b) => Number(b.key !== undefined) - Number(a.key !== undefined));
}

export function isDetectable(name: string): name is DetectableKind {
  return Object.hasOwn(KEYS, name);
}

export function keyVariables(kind: DetectableKind): readonly string[] {
  return KEYS[kind].variables;
}

export function keyIn(environment: Environment, kind: DetectableKind): string | undefined {
  return keyVariables(kind).find((name) => environment[name]?.trim());
}

/** The variable for a pasted key. Claude's API rejects a subscription token sent as an API key. */
export function variableFor(kind: DetectableKind, value: string): string {
  return kind === "claude" && value.startsWith("sk-ant-oat")
    ? "CLAUDE_CODE_OAUTH_TOKEN"
    : KEYS[kind].variables[0];
}

export function keyAdvice(kind: DetectableKind): string {
  return `${kind} needs a key. Your own login is not used, since a run could sign you out of it.\n${KEYS[kind].howToGet}`;
}
