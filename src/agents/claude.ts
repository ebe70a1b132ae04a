import { realpathSync } from "node:fs";
import { type Adapter, type ConfigOf, confinement } from "./adapter.js";
import type { AgentRequest } from "./agent.js";
import { ClaudeStream } from "./claude-stream.js";
import { type Environment, filesNamedBy, isFolder } from "./program.js";

const CREDENTIALS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
/** Who the CLI signs in as, and where. */
const ACCOUNT = [...CREDENTIALS, "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"];

const SETTINGS = {
  // Otherwise `@path` in an issue pastes that file into the prompt, even from outside the checkout.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  // The default spends three minutes on a bad key. The service retries a failed stage itself.
  CLAUDE_CODE_MAX_RETRIES: "3",
};

// Partial messages keep a long reply from looking like silence.
const HEADLESS_FLAGS = ["--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"];
const WORKER_FLAGS = ["--permission-mode=acceptEdits", "--allowedTools=Bash"];
/** Read-only tools, and none of the checkout's instructions, hooks, skills or MCP servers. */
const AUDITOR_FLAGS = [
  "--safe-mode",
  "--restricted",
  "--strict-mcp-config",
  "--tools=Read,Grep,Glob",
  "--permission-mode=dontAsk",
];

/** The Claude Code CLI, headless. */
export function claudeAdapter(config: ConfigOf<"claude">): Adapter {
  const [name, ...leadingArgs] = config.command ?? ["claude"];
  return {
    program: name,
    installHint:
      "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, or give its path as the agent's `command`.",
    async run(program, { run, limits, environment }, request, signal) {
      const command = [realpathSync(program), ...leadingArgs] as const;
      const stream = new ClaudeStream();
      const result = await run(
        {
          ...confinement(request, [...filesNamedBy([...command, ...config.args]), ...config.mounts]),
          argv: [...command, ...flags(config, request), ...config.args],
          env: variables(config, request, environment),
          // The CLI takes a leading slash for one of its own commands, and never asks the model.
          stdin: /^\s*\//.test(request.prompt) ? `Task:\n\n${request.prompt}` : request.prompt,
          deadlineMs: limits.run,
          silenceMs: limits.silence,
          onLine: (line) => stream.read(line),
        },
        signal,
      );
      return stream.outcome(result);
    },
  };
}

/** Values are joined on with `=`, so that none can pass for a flag. */
function flags({ model, mounts }: ConfigOf<"claude">, request: AgentRequest): string[] {
  const { role, system, readable, resultSchema } = request;
  return [
    ...HEADLESS_FLAGS,
    ...(role === "auditor"
      ? [...AUDITOR_FLAGS, `--system-prompt=${system}`]
      : [...WORKER_FLAGS, `--append-system-prompt=${system}`]),
    ...[...readable, ...mounts].filter(isFolder).map((folder) => `--add-dir=${folder}`),
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...(resultSchema === undefined ? [] : [`--json-schema=${JSON.stringify(resultSchema)}`]),
  ];
}

function variables(
  { env }: ConfigOf<"claude">,
  request: AgentRequest,
  environment: Environment,
): Record<string, string> {
  const hasOwnCredential = CREDENTIALS.some((name) => env[name]);
  const inherited = (hasOwnCredential ? [] : ACCOUNT).flatMap((name) => {
    const value = environment[name];
    return value ? [[name, value] as const] : [];
  });
  // A key or URL that the repo sets for its own tests must not replace or redirect the agent's.
  const repo = Object.entries(request.env).filter(([name]) => !ACCOUNT.includes(name));
  return { ...Object.fromEntries([...repo, ...inherited]), ...SETTINGS, ...env };
}
