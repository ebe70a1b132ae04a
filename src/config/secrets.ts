import { unescape } from "node:querystring";
import { mapValues } from "../common/map-values.js";
import { loginFiles, tokensInLogin } from "./logins.js";
import { type PlatformRules, setUpIn, valueFor } from "./platforms.js";
import type { ChannelConfig } from "./schema/notify.js";
import type { AgentConfig, Settings } from "./schema/settings.js";
import type { ConfigVariables } from "./variables.js";

const SECRET_NAME =
  /token|secret|passw|passphrase|credential|apikey|(?:^|_)(?:key|auth|pass|pat|dsn|cookie)(?:_|$)/i;
/** Covers every variable that a kind of agent inherits, and any other key of a provider's. */
const MODEL_CREDENTIAL =
  /^(?:ANTHROPIC|CLAUDE|CODEX|COPILOT|GEMINI|GOOGLE|OPENAI)_.*(?:KEY|TOKEN|HEADERS)$|_API_KEY$|^(?:GH|GITHUB)_TOKEN$/;
/** The prefixes of the environment variables that each kind of agent inherits. */
const VENDORS: Record<AgentConfig["kind"], string[]> = {
  claude: ["ANTHROPIC_", "CLAUDE_"],
  codex: ["CODEX_", "OPENAI_"],
  gemini: ["GEMINI_"],
  copilot: ["COPILOT_"],
  openclaw: ["ANTHROPIC_", "OPENAI_", "GEMINI_"],
  acp: [],
  command: [],
};
const LOCATION_NAME = /_(?:file|path|dir|sock)$/i;

/** A user name this long, with no password, is a token. */
const SHORTEST_TOKEN = 20;

/** `used` holds the variables that the config file refers to. */
export function collectSecrets(
  settings: Settings,
  platforms: PlatformRules[],
  used: ConfigVariables,
  environment: Record<string, string | undefined>,
): string[] {
  const { server, redis, notify } = settings;
  const repos = Object.values(settings.repos);
  const variables = [
    ...used,
    // An agent with no key in the config takes the one that the service was started with.
    ...Object.entries(environment).flatMap(([name, value]) =>
      value && MODEL_CREDENTIAL.test(name) ? [[name, value] as const] : [],
    ),
    ...repos.flatMap((repo) => [...Object.entries(repo.env), ...Object.entries(repo.setupEnv)]),
    ...Object.values(settings.agents)
      .flatMap((agent) => [agent, ...("mcp" in agent ? Object.values(agent.mcp) : [])])
      .flatMap(({ env }) => Object.entries(env)),
  ];
  const urls = [redis, ...repos.map((repo) => repo.url), ...variables.map(([, value]) => value)];
  const secrets = [
    server.token,
    ...setUpIn(settings, platforms).flatMap((one) => one.section?.secretsIn(valueFor(one, settings))),
    ...notify.flatMap(channelSecrets),
    ...variables.filter(([name]) => looksSecret(name)).map(([, value]) => value),
    ...variables.filter(([name]) => name.endsWith("_HEADERS")).flatMap(([, value]) => secretHeaders(value)),
    ...urls.flatMap(credentialsIn),
    ...loginFiles(settings).flatMap(tokensInLogin),
  ];
  return [...new Set(secrets.filter((secret): secret is string => Boolean(secret)))];
}

export function inheritedKeysOf(
  { agents }: Settings,
  environment: Record<string, string | undefined>,
): Record<string, string[]> {
  return mapValues(agents, (agent) => {
    const keysIn = (variables: typeof environment): string[] =>
      Object.entries(variables).flatMap(([name, value]) =>
        value && MODEL_CREDENTIAL.test(name) && VENDORS[agent.kind].some((vendor) => name.startsWith(vendor))
          ? [value]
          : [],
      );
    const hasOwn = ("login" in agent && agent.login !== undefined) || keysIn(agent.env).length > 0;
    return hasOwn ? [] : keysIn(environment).toSorted();
  });
}

function channelSecrets(channel: ChannelConfig): string[] {
  if (channel.kind === "telegram") return [channel.token];
  if (channel.kind === "pagerduty") return [channel.routingKey];
  return channel.kind === "webhook" ? [channel.url, channel.secret] : [channel.url];
}

export function looksSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !LOCATION_NAME.test(name);
}

/** From lines of `Name: value`. The last word leaves out a scheme such as `Bearer`. */
function secretHeaders(lines: string): (string | undefined)[] {
  return lines.split("\n").flatMap((line) => {
    const [name = "", ...words] = line.trim().split(/[:\s]+/);
    return /auth|key|token|secret|cookie/i.test(name) ? [words.at(-1)] : [];
  });
}

export function credentialsIn(url: string | undefined): string[] {
  if (!url || !URL.canParse(url)) return [];
  const { username, password, searchParams } = new URL(url);
  const credential = password || (username.length >= SHORTEST_TOKEN ? username : "");
  return [credential, unescape(credential), ...searchParams.getAll("password")];
}
