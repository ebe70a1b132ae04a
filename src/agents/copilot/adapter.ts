import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { agentVariables } from "../access/credentials.js";
import type { Adapter, ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import { Grants } from "../cli/grants.js";
import { type HomeFiles, readHomeFile, withHomeFiles } from "../cli/home.js";
import { mcpServers } from "../cli/mcp-servers.js";
import { isFolder } from "../cli/program.js";
import { runCli } from "../cli/run-cli.js";
import { usageSince, withTotals } from "../cli/usage.js";
import { AUTH, authFor } from "./auth.js";
import { CopilotStream } from "./stream.js";
import { readTotals } from "./usage.js";

const USAGE_FILE = ".copilot/usage.json";
const MAX_USAGE_BYTES = 1_000_000;

const HEADLESS_FLAGS = [
  "--output-format=json",
  "--no-auto-update",
  "--no-ask-user",
  "--no-remote-export",
  // The built-in servers would let the agent write to GitHub with its token.
  "--disable-builtin-mcps",
];
const WORKER_FLAGS = ["--allow-all"];
const AUDITOR_FLAGS = ["--available-tools=view,grep,glob", "--no-custom-instructions", "--disallow-temp-dir"];

export function copilotAdapter(config: ConfigOf<"copilot">): Adapter {
  return {
    program: config.command?.[0] ?? "copilot",
    installHint:
      "Install the Copilot CLI with `npm install -g @github/copilot`, or give its path as the agent's `command`.",
    minimum: { package: "@github/copilot", version: "1.0.102" },
    loginPath: ".copilot/config.json",
    async run(call) {
      const { request } = call;
      const sessionId = request.resume?.id ?? randomUUID();
      const grants = new Grants(config, request);
      const denials = grants.withheld.map((rule) => `--deny-tool=${rule}`);
      const env = agentVariables(AUTH, config, call, { COPILOT_PROVIDER_BASE_URL: config.baseUrl });
      const cli = {
        auth: authFor(env),
        // With another provider, the CLI need not contact GitHub.
        env: env.COPILOT_PROVIDER_BASE_URL ? { COPILOT_OFFLINE: "true", ...env } : env,
        args: [...flags(config, request, sessionId), ...denials, ...config.args],
        // The CLI has no flag for a system prompt. The heading keeps a leading slash from being a command.
        stdin: `${request.system}\n\nTask:\n\n${request.prompt}`.trimStart(),
        files: () => homeFiles(config, request),
        // The message names the rule that denied the call.
        reader: new CopilotStream(sessionId, (message) =>
          grants.noteDenial((rule) => message.includes(`\`${rule}\``)),
        ),
      };
      return withHomeFiles(request.home, { [USAGE_FILE]: undefined }, async () => {
        const result = grants.addTo(await runCli(config, call, cli));
        const totals = readTotals((await readHomeFile(request.home, USAGE_FILE, MAX_USAGE_BYTES)) ?? "");
        const usage = totals && usageSince(request.resume?.totals, totals);
        if (usage) request.onEvent?.({ type: "usage", usage });
        return withTotals({ ...result, ...(usage && { usage }) }, totals, request);
      });
    },
  };
}

/** Values use `--flag=value`, so that none is parsed as a flag. */
function flags(config: ConfigOf<"copilot">, request: AgentRequest, sessionId: string): string[] {
  const { role, home, readable, resume, model = config.model } = request;
  return [
    ...HEADLESS_FLAGS,
    ...(role === "auditor" ? AUDITOR_FLAGS : WORKER_FLAGS),
    `--usage-output-file=${join(home, USAGE_FILE)}`,
    resume === undefined ? `--session-id=${sessionId}` : `--resume=${sessionId}`,
    ...[...readable, ...config.mounts].filter(isFolder).map((folder) => `--add-dir=${folder}`),
    ...(model === undefined ? [] : [`--model=${model}`]),
  ];
}

function homeFiles(config: ConfigOf<"copilot">, { role }: AgentRequest): HomeFiles {
  const servers = role === "auditor" ? {} : mcpServers(config, () => ({ tools: ["*"] }));
  return {
    ".copilot/mcp-config.json": JSON.stringify({ mcpServers: servers }),
    // The CLI unpacks 235 MB of itself here, which is too much to keep for every dispatch.
    ".cache/copilot": undefined,
  };
}
