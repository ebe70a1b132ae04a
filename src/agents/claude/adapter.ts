import { join } from "node:path";
import { agentVariables, type ProviderAuth } from "../access/credentials.js";
import type { Adapter, ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import { Grants } from "../cli/grants.js";
import { mcpServers } from "../cli/mcp-servers.js";
import { isFolder } from "../cli/program.js";
import { runCli } from "../cli/run-cli.js";
import { withTotals } from "../cli/usage.js";
import { ClaudeStream } from "./stream.js";

type ClaudeConfig = ConfigOf<"claude">;

const AUTH: ProviderAuth = {
  credentials: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  relatedVariables: ["ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"],
  endpoints: [
    {
      variable: "ANTHROPIC_BASE_URL",
      url: "https://api.anthropic.com",
      headers: { variable: "ANTHROPIC_CUSTOM_HEADERS", separator: /\r?\n/ },
    },
  ],
  loginHosts: ["api.anthropic.com", "platform.claude.com", "console.anthropic.com"],
  reserved: /^(?:ANTHROPIC|CLAUDE)_/,
};
/** A file and not an argument, because a server's `env` may hold keys. */
const MCP_FILE = ".claude/countersign-mcp.json";
/** The CLI rejects a budget of zero. */
const MIN_BUDGET_USD = 0.000_001;

const SETTINGS = {
  // Otherwise `@path` in an issue pastes that file into the prompt, even from outside the checkout.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  // The default spends three minutes on a bad key. The service retries a failed stage itself.
  CLAUDE_CODE_MAX_RETRIES: "3",
};

// Partial messages keep a long reply from looking like silence.
const HEADLESS_FLAGS = ["--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"];
/** Read-only tools, none of the checkout's instructions, hooks or skills, and no MCP servers at all. */
const AUDITOR_FLAGS = [
  "--safe-mode",
  "--restricted",
  "--strict-mcp-config",
  "--tools=Read,Grep,Glob",
  "--permission-mode=dontAsk",
];

export function claudeAdapter(config: ClaudeConfig): Adapter {
  return {
    program: config.command?.[0] ?? "claude",
    installHint:
      "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, or give its path as the agent's `command`.",
    minimum: { package: "@anthropic-ai/claude-code", version: "2.1.358" },
    loginPath: ".claude/.credentials.json",
    async run(call) {
      const { request } = call;
      const reader = new ClaudeStream(request.resume?.totals?.usd ?? 0);
      const grants = new Grants(config, request);
      const servers =
        request.role === "worker" ? JSON.stringify({ mcpServers: mcpServers(config) }) : undefined;
      const result = await runCli(config, call, {
        auth: AUTH,
        env: agentVariables(AUTH, config, call, { ...SETTINGS, ANTHROPIC_BASE_URL: config.baseUrl }),
        args: [...flags(config, request, grants), ...config.args],
        // The CLI would treat a leading slash as a command, and never call the model.
        stdin: /^\s*\//.test(request.prompt) ? `Task:\n\n${request.prompt}` : request.prompt,
        files: () => ({ [MCP_FILE]: servers }),
        reader,
      });
      for (const tool of reader.deniedTools)
        grants.noteDenial((entry) => `${tool}__`.startsWith(`${entry}__`));
      return withTotals(grants.addTo(result), reader.totals, request);
    },
  };
}

/** Values use `--flag=value`, so that none is parsed as a flag. */
function flags(config: ClaudeConfig, request: AgentRequest, grants: Grants): string[] {
  const { role, system, readable, writable = [], resultSchema, resume, budgetUsd } = request;
  const model = request.model ?? config.model;
  return [
    ...HEADLESS_FLAGS,
    ...(role === "auditor"
      ? [...AUDITOR_FLAGS, `--system-prompt=${system}`]
      : workerFlags(config, request, grants)),
    ...[...readable, ...writable, ...config.mounts].filter(isFolder).map((folder) => `--add-dir=${folder}`),
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...(resultSchema === undefined ? [] : [`--json-schema=${JSON.stringify(resultSchema)}`]),
    ...(resume === undefined ? [] : [`--resume=${resume.id}`]),
    ...(budgetUsd === undefined ? [] : [`--max-budget-usd=${Math.max(budgetUsd, MIN_BUDGET_USD)}`]),
  ];
}

function workerFlags(
  { mcp }: ClaudeConfig,
  { system, home }: AgentRequest,
  { granted, withheld }: Grants,
): string[] {
  const tools = ["Bash", ...Object.keys(mcp).map((name) => `mcp__${name}`), ...granted];
  return [
    "--permission-mode=acceptEdits",
    `--allowedTools=${tools.join(",")}`,
    // An `ask` rule overrides any allow rule. Unlike `deny`, it still lets the model try the tool.
    ...(withheld.length > 0 ? [`--settings=${JSON.stringify({ permissions: { ask: withheld } })}`] : []),
    `--append-system-prompt=${system}`,
    `--mcp-config=${join(home, MCP_FILE)}`,
  ];
}
