import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/service/config.js";
import { workplace } from "./workplace.js";

test("the tokens in a login file and the keys that agents inherit are secrets", async () => {
  const tokens = { refresh_token: "short-token", "https://host.test": "a-long-token-under-any-name" };
  const { root } = await workplace({
    "auth.json": JSON.stringify({ auth_mode: "chatgpt", a_field_with_a_very_long_name: true, tokens }),
    "countersign.yaml": "agents: { gpt: { kind: codex, login: ./auth.json } }",
  });
  const environment = {
    CODEX_API_KEY: "codex-key",
    COPILOT_GITHUB_TOKEN: "copilot-token",
    ANTHROPIC_CUSTOM_HEADERS: "X-Team: payments\nAuthorization: Bearer gateway-token",
    OPENAI_BASE_URL: "http://gateway.test",
  };

  const { secrets } = await loadConfig(join(root, "countersign.yaml"), environment, { local: true });

  expect(secrets.toSorted()).toEqual(
    ["codex-key", "copilot-token", "gateway-token", ...Object.values(tokens)].toSorted(),
  );
});
