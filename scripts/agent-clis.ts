export interface Cli {
  /** The kind of agent that it tests. Its tests are the `*.agents.test.ts` files whose names start with this. */
  agent: string;
  program: string;
  package: string;
  version: string;
  /** The oldest Node that it runs on, where that is newer than ours. */
  node?: string;
}

export const CLIS: Cli[] = [
  { agent: "claude", program: "claude", package: "@anthropic-ai/claude-code", version: "2.1.358" },
  { agent: "codex", program: "codex", package: "@openai/codex", version: "0.177.3" },
  { agent: "gemini", program: "gemini", package: "@google/gemini-cli", version: "0.72.0" },
  { agent: "copilot", program: "copilot", package: "@github/copilot", version: "1.0.102" },
  { agent: "acp", program: "opencode", package: "opencode-ai", version: "1.19.5" },
  { agent: "openclaw", program: "openclaw", package: "openclaw", version: "2026.9.6", node: "24.16" },
];
