import type { ScriptedModel } from "../stand-ins/model/scripted-server.js";

/** The config of an `acp` agent that is the real opencode, on a scripted model. */
export function opencodeOn({ url, key }: ScriptedModel) {
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${url}/v1`, apiKey: "{env:MODEL_KEY}" },
    // It tells a cost only for a model whose context limit it knows.
    models: {
      small: {},
      large: { cost: { input: 1000, output: 5000 }, limit: { context: 200_000, output: 8000 } },
    },
  };
  const settings = {
    provider: { scripted: provider },
    model: "scripted/small",
    // By default it asks nobody, and a refusal ends its turn.
    permission: { edit: "ask", bash: "ask", webfetch: "ask", task: "deny", external_directory: "allow" },
    experimental: { continue_loop_on_deny: true },
    // Naming a session would use up a step of the script.
    agent: { title: { disable: true } },
    share: "disabled",
  };
  const env = {
    MODEL_KEY: key,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
  };
  return { kind: "acp", command: ["opencode", "acp"], env };
}
