/** Files that a coding agent loads by itself, as instructions or as settings that can run code. */
export const INSTRUCTION_FILES = [
  "**/{CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md",
  "**/.{claude,codex,gemini,agents,opencode,cursor,openclaw}{,/**}",
  "**/{.mcp.json,.cursorrules,opencode.json,opencode.jsonc}",
  "**/.github/copilot-instructions.md",
  "**/.github/{instructions,agents,skills,prompts,hooks}{,/**}",
];
