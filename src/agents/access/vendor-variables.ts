/** Variables that configure a multi-vendor agent. `XDG_` ones move its config and login. */
export const ANY_VENDOR =
  /^(?:ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_(?:API|GEMINI|GENAI)|COPILOT|OPENROUTER|OPENCODE|OPENCLAW|XDG)_/;
