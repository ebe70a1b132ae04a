import type { AgentRequest } from "../agent.js";
import type { Environment } from "../cli/program.js";

/** The variables through which one kind of CLI signs in. src/config/secrets.ts must know their vendor. */
export interface ProviderAuth {
  /** Keys and tokens. Any one of them is enough. */
  credentials: readonly string[];
  /** Variables passed on together with the service's key, such as its base URL. */
  relatedVariables: readonly string[];
  /** The APIs that accept the credentials. */
  endpoints?: readonly ProviderEndpoint[];
  /** Hosts that the CLI contacts but does not need. Refusals of these are not reported. */
  optionalHosts?: readonly string[];
  /** The hosts that a CLI with a `login` talks to. */
  loginHosts?: readonly string[];
  /** Other variables that configure the CLI, which a repo's `env` may not set. */
  reserved: RegExp;
}

interface ProviderEndpoint {
  /** The variable that gives the CLI this endpoint's URL. */
  variable: string;
  /** The default URL. */
  url: string;
  /** The credentials sent to this endpoint. Default: all. */
  credentials?: readonly string[];
  /** The variable that holds extra headers, and their separator. */
  headers?: { variable: string; separator: RegExp };
  /** Extra requests to allow besides model calls, matched as `METHOD /path`. */
  alsoAllowed?: RegExp;
}

const PROXY = /^(?:https?|all|no)_proxy$/i;

/**
 * An agent's variables. Later sources win: the repo's `env`, the service's credentials (unless the config names a
 * credential or login), the adapter's `settings`, the config's `env`.
 */
export function agentVariables(
  auth: ProviderAuth,
  config: { env: Readonly<Record<string, string>>; login?: string | undefined },
  { request, environment }: { request: Pick<AgentRequest, "env">; environment: Environment },
  settings: Environment = {},
): Record<string, string> {
  const names = [...auth.credentials, ...auth.relatedVariables];
  const hasOwn = config.login !== undefined || auth.credentials.some((name) => config.env[name]);
  const inherited = (hasOwn ? [] : names).map((name) => [name, environment[name]] as const);
  // A key or URL that the repo sets for its own tests must not replace or redirect the agent's.
  const repo = Object.entries(request.env).filter(
    ([name]) => !names.includes(name) && !auth.reserved.test(name) && !PROXY.test(name),
  );
  const given = [...inherited, ...Object.entries(settings)].flatMap(([name, value]) =>
    value ? [[name, value] as const] : [],
  );
  return { ...Object.fromEntries([...repo, ...given]), ...config.env };
}

/** Variables that configure a multi-vendor agent. `XDG_` ones move its config and login. */
export const ANY_VENDOR =
  /^(?:ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_(?:API|GEMINI|GENAI)|COPILOT|OPENROUTER|OPENCODE|OPENCLAW|XDG)_/;
