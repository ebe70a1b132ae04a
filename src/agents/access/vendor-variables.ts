/** What steers an agent that may use any model vendor. `XDG_` moves its config and its login. */
export const ANY_VENDOR =
  /^(?:ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_(?:API|GEMINI|GENAI)|COPILOT|OPENROUTER|OPENCODE|OPENCLAW|XDG)_/;
