import type { ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import { mcpServers } from "../cli/mcp-servers.js";
import { isFolder } from "../cli/program.js";

/** The CLI's plan mode is not read-only, as the model can leave it. A policy takes the other tools away. */
export const READ_ONLY_POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "glob", "grep_search", "list_directory"]
decision = "allow"
priority = 950
`;

const AUDITOR_SETTINGS = {
  hooksConfig: { enabled: false },
  skills: { enabled: false },
  experimental: { enableAgents: false },
};

/** The contents of `~/.gemini/settings.json` for one run. */
export function geminiSettings(
  config: ConfigOf<"gemini">,
  { role, readable, writable = [] }: AgentRequest,
): object {
  const isAuditor = role === "auditor";
  return {
    security: { auth: { selectedType: config.login === undefined ? "gemini-api-key" : "oauth-personal" } },
    privacy: { usageStatisticsEnabled: false },
    // The default of ten attempts takes over three minutes. The service retries a failed stage itself.
    general: { maxAttempts: 2, enableAutoUpdate: false },
    // A `.env` in the checkout could otherwise send the key, and the audit, to another server.
    advanced: { ignoreLocalEnv: true },
    context: {
      includeDirectories: [...readable, ...writable, ...config.mounts].filter(isFolder),
      // A change must not be able to hide its files from the auditor.
      fileFiltering: { respectGitIgnore: !isAuditor, respectGeminiIgnore: !isAuditor },
    },
    ...(isAuditor ? AUDITOR_SETTINGS : { mcpServers: mcpServers(config, escapeDollars) }),
  };
}

/** The CLI expands `$NAME` in a server's variables, which would corrupt a password. */
function escapeDollars({ env }: { env: Record<string, string> }): object {
  const escaped = Object.entries(env).map(([key, value]) => [key, value.replaceAll("$", "\\$")] as const);
  return { env: Object.fromEntries(escaped) };
}
