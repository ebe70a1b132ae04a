import { join } from "node:path";
import { agentVariables, ANY_VENDOR, type ProviderAuth } from "../access/credentials.js";
import type { Adapter, ConfigOf } from "../adapter.js";
import { runCli } from "../cli/run-cli.js";
import { reportedFailure } from "../cli/run-record.js";
import { OpenclawReport } from "./report.js";
import { GATEWAY, openclawSettings } from "./settings.js";

const SETTINGS_FILE = "countersign-openclaw.json";
const STATE_FOLDER = "countersign-openclaw";
/** The default retries a rate limit for minutes. The service retries a failed stage itself. */
const RETRIES = { retry: { provider: { maxRetries: 2 } } };
const VARIABLES = { OPENCLAW_NO_AUTO_UPDATE: "1" };

const ANTHROPIC = {
  key: "ANTHROPIC_API_KEY",
  variable: "ANTHROPIC_BASE_URL",
  url: "https://api.anthropic.com",
};
const OPENAI = { key: "OPENAI_API_KEY", variable: "OPENAI_BASE_URL", url: "https://api.openai.com/v1" };
const GOOGLE = {
  key: "GEMINI_API_KEY",
  variable: "GOOGLE_GEMINI_BASE_URL",
  url: "https://generativelanguage.googleapis.com/v1beta",
};
/** Each provider's key variable and URL. Keys for other providers go in the agent's `env`. */
const PROVIDERS = new Map(
  Object.entries({ anthropic: ANTHROPIC, openai: OPENAI, google: GOOGLE, [GATEWAY]: OPENAI }),
);

/** OpenClaw's one-shot `agent exec`, which needs no running Gateway. */
export function openclawAdapter(config: ConfigOf<"openclaw">): Adapter {
  return {
    program: config.command?.[0] ?? "openclaw",
    installHint:
      "Install OpenClaw with `npm install -g openclaw` on Node 24.16 or later, or give its path as the agent's `command`.",
    minimum: { package: "openclaw", version: "2026.9.6" },
    async run(call) {
      const { request } = call;
      if (request.resume) {
        const detail = "`openclaw agent exec` always starts a new one";
        return { ok: false, failure: reportedFailure({ failure: "lost-session", detail }, "") };
      }
      const { role, system, prompt, checkout, home, model = config.model } = request;
      const qualified = config.baseUrl === undefined ? model : `${GATEWAY}/${model}`;
      const flags = [
        `--config=${join(home, SETTINGS_FILE)}`,
        `--state-dir=${join(home, STATE_FOLDER)}`,
        `--cwd=${checkout}`,
        `--model=${qualified}`,
      ];
      const [name = ""] = qualified.split("/");
      const provider = PROVIDERS.get(name);
      const auth: ProviderAuth = {
        credentials: provider ? [provider.key] : [],
        relatedVariables: [],
        endpoints: provider && [provider],
        optionalHosts: ["api.openai.com"],
        reserved: ANY_VENDOR,
      };
      const settings = (url: string | undefined): string =>
        JSON.stringify(openclawSettings(config, role, { provider: name, model, url }));
      // OpenClaw prints nothing until it exits.
      const withoutSilenceLimit = { ...call, limits: { ...call.limits, silence: Infinity } };
      return runCli(config, withoutSilenceLimit, {
        auth,
        env: agentVariables(auth, config, call, { ...VARIABLES, OPENAI_BASE_URL: config.baseUrl }),
        args: ["agent", "exec", "--json", "--message-file=-", "--timeout=0", ...flags, ...config.args],
        stdin: [system, `Task:\n\n${prompt}`].filter((part) => part !== "").join("\n\n"),
        // OpenClaw loads `.env` from its working directory, so that must not be the checkout.
        cwd: home,
        files: (env) => ({
          [SETTINGS_FILE]: settings(provider && env[provider.variable]),
          // Emptied first, as a run that was killed leaves its lock there.
          [STATE_FOLDER]: undefined,
          [`${STATE_FOLDER}/agents/main/agent/settings.json`]: JSON.stringify(RETRIES),
        }),
        reader: new OpenclawReport(),
      });
    },
  };
}
