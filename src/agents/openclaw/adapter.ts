import { join } from "node:path";
import type { Adapter, ConfigOf } from "../adapter.js";
import { type Account, agentVariables } from "../credentials.js";
import { runCli } from "../run-cli.js";
import { reportedFailure } from "../run-record.js";
import { ANY_VENDOR } from "../vendor-variables.js";
import { OpenclawReport } from "./report.js";
import { GATEWAY, openclawSettings } from "./settings.js";

const SETTINGS_FILE = "countersign-openclaw.json";
const STATE_FOLDER = "countersign-openclaw";
/** The default spends minutes on a rate limit. The service retries a failed stage itself. */
const RETRIES = { retry: { provider: { maxRetries: 2 } } };
const VARIABLES = { OPENCLAW_NO_AUTO_UPDATE: "1" };

/** The service's key for each provider. Any other provider's goes in the agent's `env`. */
const KEYS = new Map([
  ["anthropic", "ANTHROPIC_API_KEY"],
  ["openai", "OPENAI_API_KEY"],
  ["google", "GEMINI_API_KEY"],
  [GATEWAY, "OPENAI_API_KEY"],
]);

/** OpenClaw's one-shot `agent exec`, which needs no running Gateway. */
export function openclawAdapter(config: ConfigOf<"openclaw">): Adapter {
  return {
    program: config.command?.[0] ?? "openclaw",
    installHint:
      "Install OpenClaw with `npm install -g openclaw` on Node 24.16 or later, or give its path as the agent's `command`.",
    least: { package: "openclaw", version: "2026.9.6" },
    async run(program, deps, request, signal) {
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
      const sources = { request, environment: deps.environment };
      return runCli(
        {
          program,
          config,
          args: ["agent", "exec", "--json", "--message-file=-", "--timeout=0", ...flags, ...config.args],
          env: agentVariables(accountFor(qualified), config, sources, VARIABLES),
          stdin: [system, `Task:\n\n${prompt}`].filter((part) => part !== "").join("\n\n"),
          // It loads the `.env` of the folder that it starts in.
          cwd: home,
          files: {
            [SETTINGS_FILE]: JSON.stringify(openclawSettings(config, role, model)),
            // Emptied first, as a run that was killed leaves its lock there.
            [STATE_FOLDER]: undefined,
            [`${STATE_FOLDER}/agents/main/agent/settings.json`]: JSON.stringify(RETRIES),
          },
          reader: new OpenclawReport(),
        },
        // It prints nothing until it exits.
        { ...deps, limits: { ...deps.limits, silence: Infinity } },
        request,
        signal,
      );
    },
  };
}

function accountFor(qualifiedModel: string): Account {
  const key = KEYS.get(qualifiedModel.split("/")[0] ?? "");
  return { credentials: key === undefined ? [] : [key], companions: [], reserved: ANY_VENDOR };
}
