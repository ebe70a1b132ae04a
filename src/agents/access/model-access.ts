import { randomBytes } from "node:crypto";
import type { NetworkAccess } from "../../sandbox/network/access.js";
import type { AgentDeps } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import type { ProviderAuth } from "./credentials.js";
import { type ModelRelay, openModelRelay } from "./model-relay.js";

/** The API host for each key variable in an agent's `env`. */
const PROVIDERS: Record<string, string> = {
  ANTHROPIC_API_KEY: "api.anthropic.com",
  ANTHROPIC_AUTH_TOKEN: "api.anthropic.com",
  CLAUDE_CODE_OAUTH_TOKEN: "api.anthropic.com",
  OPENAI_API_KEY: "api.openai.com",
  CODEX_API_KEY: "api.openai.com",
  GEMINI_API_KEY: "generativelanguage.googleapis.com",
  GOOGLE_GENERATIVE_AI_API_KEY: "generativelanguage.googleapis.com",
  OPENROUTER_API_KEY: "openrouter.ai",
};

type EnvVariables = Readonly<Record<string, string>>;

interface ModelAccess {
  env: EnvVariables;
  network: NetworkAccess;
}

interface ModelAccessInput {
  /** Contains the real keys. */
  env: EnvVariables;
  request: Pick<AgentRequest, "network">;
  deps: Pick<AgentDeps, "relays" | "environment">;
}

/** Hides API keys from the run. It gets placeholders, which relays swap for the keys until `use` ends. */
export async function withModelAccess<Result>(
  auth: ProviderAuth,
  { env, request, deps }: ModelAccessInput,
  use: (access: ModelAccess) => Promise<Result>,
): Promise<Result> {
  const { credentials, endpoints = [], loginHosts = [], optionalHosts = [] } = auth;
  const network: NetworkAccess = {
    ...request.network,
    onRefused(refused) {
      if (!optionalHosts.includes(refused.host)) request.network.onRefused?.(refused);
    },
  };
  const keysIn = (names: readonly string[]): string[] => names.flatMap((name) => env[name] || []);
  const placeholders = new Map(keysIn(credentials).map((key) => [key, placeholderFor(key)]));
  if (placeholders.size === 0 || !deps.relays) {
    // `env` includes the repo's variables, whose URLs must not be allowed as model endpoints.
    const names = [...endpoints.map(({ variable }) => variable), ...Object.keys(PROVIDERS)];
    const modelEnv = Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
    const own = withOwnModel(network, modelEnv);
    return use({ env, network: { ...own, allow: [...own.allow, ...loginHosts] } });
  }

  const proxyEnv = { ...deps.environment, ...env };
  const masked = Object.entries(env).map(
    ([name, value]) => [name, placeholders.get(value) ?? value] as const,
  );
  const hidden: Record<string, string> = { ...Object.fromEntries(masked), ...loopbackExempt(proxyEnv) };
  const relays: ModelRelay[] = [];
  try {
    for (const { variable, url, credentials: own = credentials, headers, alsoAllowed } of endpoints) {
      const relay = await openModelRelay({
        url: env[variable] || url,
        keys: new Map(keysIn(own).map((key) => [placeholders.get(key) ?? "", key])),
        headers: headers ? headersIn(env[headers.variable] ?? "", headers.separator) : {},
        alsoAllowed,
        env: proxyEnv,
      });
      relays.push(relay);
      hidden[variable] = relay.url;
      if (headers) hidden[headers.variable] = "";
    }
    const urls = [...network.endpoints, ...relays.map(({ url }) => url)];
    return await use({ env: hidden, network: { ...network, endpoints: urls } });
  } finally {
    for (const relay of relays) relay.close();
  }
}

/** Keeps the key's prefix, which a CLI may use to detect or validate the kind of key. */
function placeholderFor(key: string): string {
  const [kind = ""] = /^(?:sk-ant-[a-z]{3,5}\d\d-|github_pat_|gh[a-z]_)/.exec(key) ?? [];
  return `${kind}countersign_placeholder_${randomBytes(16).toString("hex")}`;
}

/** For an agent that holds its own key: it may reach the URLs in its `env`, and the providers whose keys are there. */
export function withOwnModel(network: NetworkAccess, env: EnvVariables): NetworkAccess {
  // Matches a variable's name, or a JSON key in its value.
  const setting = /(?:base_?url|api_base|api_url|endpoint)["' :=]{1,5}(https?:[^\s"']+)/gi;
  const urls = Object.entries(env)
    .flatMap(([name, value]) => Array.from(`${name}=${value}`.matchAll(setting), ([, url = ""]) => url))
    .filter((url) => URL.canParse(url));
  const providers = Object.keys(env).flatMap((name) => PROVIDERS[name] ?? []);
  return { ...network, allow: [...network.allow, ...providers], endpoints: [...network.endpoints, ...urls] };
}

/** On an open network a run uses the operator's proxy, which cannot reach the relay. */
function loopbackExempt(env: AgentDeps["environment"]): EnvVariables {
  const hosts = [env.no_proxy || env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return { no_proxy: hosts, NO_PROXY: hosts };
}

function headersIn(text: string, separator: RegExp): EnvVariables {
  const pairs = text.split(separator).flatMap((line) => {
    const [, name, value] = /^\s*([\w-]+)\s*:(.*)$/.exec(line) ?? [];
    return name && value ? [[name.toLowerCase(), value.trim()] as const] : [];
  });
  return Object.fromEntries(pairs);
}
