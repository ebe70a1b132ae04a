import type { ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import { mcpServers } from "../cli/mcp-servers.js";

/** The name of the provider that is defined for `baseUrl`. */
export const GATEWAY = "gateway";

const READING_TOOLS = ["read", "ls"];
/** The other tools need OpenClaw's Gateway or an interactive user. `bundle-mcp` enables the MCP servers. */
const WORKING_TOOLS = [...READING_TOOLS, "write", "edit", "apply_patch", "exec", "process", "bundle-mcp"];
const AUDITOR_DEFAULTS = {
  contextInjection: "never",
  skills: [],
  embeddedAgent: { projectSettingsPolicy: "ignore" },
};

export function openclawSettings(
  config: ConfigOf<"openclaw">,
  role: AgentRequest["role"],
  { provider, model, url }: { provider: string; model: string; url: string | undefined },
): object {
  const isAuditor = role === "auditor";
  return {
    update: { checkOnStart: false },
    ...(url !== undefined && {
      models: {
        providers: { [provider]: provider === GATEWAY ? gateway(url, model) : { baseUrl: url, models: [] } },
      },
    }),
    // The sandbox decides what can be read, and that is more than the checkout.
    tools: {
      toolSearch: false,
      fs: { workspaceOnly: false },
      allow: isAuditor ? READING_TOOLS : WORKING_TOOLS,
    },
    ...(isAuditor ? { agents: { defaults: AUDITOR_DEFAULTS } } : { mcp: { servers: mcpServers(config) } }),
  };
}

function gateway(baseUrl: string, model: string): object {
  // OpenClaw fills the key in from its environment.
  const apiKey = "${OPENAI_API_KEY}";
  return { baseUrl, apiKey, api: "openai-completions", models: [{ id: model, name: model }] };
}
