import type { AgentRequest } from "../agent.js";
import type { Environment } from "../cli/program.js";

/** The variables through which one kind of CLI signs in. src/config/secrets.ts must know their vendor. */
export interface Account {
  /** Keys and tokens. Any one of them is enough. */
  credentials: readonly string[];
  /** What belongs with the service's own key, such as the URL that it is for. */
  companions: readonly string[];
  /** Where the credentials are good. */
  endpoints?: readonly Endpoint[];
  /** Hosts that the CLI asks by itself, and does without. Their refusal is no news. */
  chatter?: readonly string[];
  /** The hosts that a CLI with a `login` talks to. */
  loginHosts?: readonly string[];
  /** Further names that steer the CLI, and that a repo's `env` may therefore not set. */
  reserved: RegExp;
}

interface Endpoint {
  /** The variable that tells the CLI where it is. */
  variable: string;
  /** Where it is if that is not set. */
  url: string;
  /** The credentials that are for it, where not all are. */
  credentials?: readonly string[];
  /** The variable that holds further headers for it, and what stands between two of them. */
  headers?: { variable: string; separator: RegExp };
  /** Matches `METHOD /path` of what may be asked of it beyond the usual calls to a model. */
  alsoAllowed?: RegExp;
}

const PROXY = /^(?:https?|all|no)_proxy$/i;

/**
 * An agent's variables, from the weakest to the strongest: the repo's, the service's account (unless the config
 * names a credential or a login), the adapter's `settings`, and the config's `env`.
 */
export function agentVariables(
  account: Account,
  config: { env: Readonly<Record<string, string>>; login?: string | undefined },
  { request, environment }: { request: Pick<AgentRequest, "env">; environment: Environment },
  settings: Environment = {},
): Record<string, string> {
  const names = [...account.credentials, ...account.companions];
  const hasOwn = config.login !== undefined || account.credentials.some((name) => config.env[name]);
  const inherited = (hasOwn ? [] : names).map((name) => [name, environment[name]] as const);
  // A key or URL that the repo sets for its own tests must not replace or redirect the agent's.
  const repo = Object.entries(request.env).filter(
    ([name]) => !names.includes(name) && !account.reserved.test(name) && !PROXY.test(name),
  );
  const given = [...inherited, ...Object.entries(settings)].flatMap(([name, value]) =>
    value ? [[name, value] as const] : [],
  );
  return { ...Object.fromEntries([...repo, ...given]), ...config.env };
}
