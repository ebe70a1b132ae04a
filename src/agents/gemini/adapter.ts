import { join } from "node:path";
import { agentVariables, type ProviderAuth } from "../access/credentials.js";
import type { Adapter, ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import type { HomeFiles } from "../cli/home.js";
import { runCli } from "../cli/run-cli.js";
import { geminiSettings, READ_ONLY_POLICY } from "./settings.js";
import { GeminiStream } from "./stream.js";

const AUTH: ProviderAuth = {
  credentials: ["GEMINI_API_KEY"],
  relatedVariables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_CUSTOM_HEADERS"],
  endpoints: [
    {
      variable: "GOOGLE_GEMINI_BASE_URL",
      url: "https://generativelanguage.googleapis.com",
      headers: { variable: "GEMINI_CLI_CUSTOM_HEADERS", separator: /,(?=\s*[^,:]+:)/ },
    },
  ],
  loginHosts: ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
  reserved:
    /^(?:GEMINI_|CODE_ASSIST_|GOOGLE_(?:GEMINI_|GENAI_|VERTEX_|API_KEY$|CLOUD_ACCESS_TOKEN$)|SANDBOX$)/,
};

/** The checkout's `.gemini/.env` cannot be switched off, but it only fills in variables that are absent. */
const BLANKS = {
  GOOGLE_GEMINI_BASE_URL: "",
  GEMINI_CLI_CUSTOM_HEADERS: "",
  CODE_ASSIST_ENDPOINT: "",
  GEMINI_SYSTEM_MD: "",
};

const SYSTEM_FILE = ".gemini/system.md";
const POLICY_FILE = ".gemini/read-only.toml";
/**
 * In a plain prompt, the CLI obeys a leading slash and pastes in the files that any `@word` matches.
 * What follows a custom command reaches the model untouched.
 */
const TASK_COMMAND = "countersign-task";

export function geminiAdapter(config: ConfigOf<"gemini">): Adapter {
  return {
    program: config.command?.[0] ?? "gemini",
    installHint:
      "Install the Gemini CLI with `npm install -g @google/gemini-cli`, or give its path as the agent's `command`.",
    minimum: { package: "@google/gemini-cli", version: "0.72.0" },
    loginPath: ".gemini/oauth_creds.json",
    run(call) {
      const { request } = call;
      const settings = {
        GOOGLE_GEMINI_BASE_URL: config.baseUrl,
        GEMINI_SYSTEM_MD: request.role === "auditor" ? join(request.home, SYSTEM_FILE) : undefined,
      };
      return runCli(config, call, {
        auth: AUTH,
        env: { ...BLANKS, ...agentVariables(AUTH, config, call, settings) },
        args: [...flags(config, request), ...config.args],
        stdin: `/${TASK_COMMAND} \n\n${request.prompt}`,
        files: () => homeFiles(config, request),
        reader: new GeminiStream(),
      });
    },
  };
}

/** Values use `--flag=value`, so that none is parsed as a flag. */
function flags(config: ConfigOf<"gemini">, request: AgentRequest): string[] {
  const { role, home, resume, model = config.model } = request;
  return [
    "--output-format=stream-json",
    // Unlike trusting the folder, this leaves the checkout's settings, hooks and MCP servers unread.
    "--skip-trust",
    role === "auditor" ? `--policy=${join(home, POLICY_FILE)}` : "--approval-mode=yolo",
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...(resume === undefined ? [] : [`--resume=${resume.id}`]),
  ];
}

function homeFiles(config: ConfigOf<"gemini">, request: AgentRequest): HomeFiles {
  return {
    ".gemini/settings.json": JSON.stringify(geminiSettings(config, request)),
    [`.gemini/commands/${TASK_COMMAND}.toml`]: 'prompt = "Your task follows."\n',
    ...(request.role === "auditor"
      ? { [SYSTEM_FILE]: request.system, [POLICY_FILE]: READ_ONLY_POLICY }
      : { ".gemini/GEMINI.md": request.system }),
  };
}
