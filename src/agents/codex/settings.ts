import { stringify } from "smol-toml";
import type { ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import { mcpServers } from "../cli/mcp-servers.js";
import type { Environment } from "../cli/program.js";

export const KEY_VARIABLES = ["CODEX_API_KEY", "OPENAI_API_KEY"];

/** Stops the CLI from loading instructions from the auditor's working directory. */
const AUDITOR_SETTINGS = {
  project_doc_max_bytes: 0,
  project_root_markers: [],
  skills: { include_instructions: false },
  web_search: "disabled",
};

const MCP_SETTINGS = { required: true, default_tools_approval_mode: "approve" };

/** The text of `config.toml`. `env` is what the CLI will be started with. */
export function settingsFile(config: ConfigOf<"codex">, request: AgentRequest, env: Environment): string {
  return stringify({
    model: request.model ?? config.model,
    developer_instructions: request.system || undefined,
    approval_policy: "never",
    check_for_update_on_startup: false,
    cli_auth_credentials_store: "file",
    // A login shell would replace the PATH that leads to the repo's toolchain.
    allow_login_shell: false,
    analytics: { enabled: false },
    features: {
      // Otherwise the CLI retries a provider that is down until the run limit.
      unbounded_connection_retries: false,
      // A shell snapshot would save the environment's secrets in the home.
      shell_snapshot: false,
      // Otherwise the CLI fetches a plugin catalogue from GitHub at each start.
      plugins: false,
      // With a login, apps would give the agent every service that its owner has connected to ChatGPT.
      apps: false,
    },
    shell_environment_policy: { exclude: KEY_VARIABLES },
    model_provider: "countersign",
    model_providers: { countersign: provider(env) },
    ...(request.role === "auditor"
      ? AUDITOR_SETTINGS
      : { mcp_servers: mcpServers(config, () => MCP_SETTINGS) }),
  });
}

/** A custom provider: the built-in one has fixed retries, and tries WebSockets, which a gateway may lack. */
function provider(env: Environment): object {
  const key = KEY_VARIABLES.find((name) => env[name]);
  return {
    name: "OpenAI",
    wire_api: "responses",
    base_url: env.OPENAI_BASE_URL,
    ...(key === undefined ? { requires_openai_auth: true } : { env_key: key }),
    request_max_retries: 1,
    stream_max_retries: 1,
  };
}
