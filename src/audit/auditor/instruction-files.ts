const AGENT_FOLDERS = [
  "**/.{claude,codex,gemini,agents,opencode,cursor,openclaw,windsurf,clinerules}",
  "**/.github/{instructions,agents,skills,prompts,hooks}",
];

/** Files that a coding agent loads by itself, as instructions or as settings that can run code. */
export const INSTRUCTION_FILES = [
  "**/{CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md",
  "**/{.mcp.json,.cursorrules,.windsurfrules,.aider.conf.yml,opencode.json,opencode.jsonc}",
  "**/.github/copilot-instructions.md",
  // The folder's own name counts too, as it may be a symbolic link.
  ...AGENT_FOLDERS.flatMap((folder) => [folder, `${folder}/**`]),
];
