import { realpathSync } from "node:fs";
import { succeeded } from "../../sandbox/process.js";
import { agentVariables, type ProviderAuth } from "../access/credentials.js";
import { type Adapter, type AgentCall, agentProcess, type ConfigOf } from "../adapter.js";
import { runCli } from "../cli/run-cli.js";
import { withTotals } from "../cli/usage.js";
import { KEY_VARIABLES, settingsFile } from "./settings.js";
import { CodexStream } from "./stream.js";

const AUTH: ProviderAuth = {
  credentials: KEY_VARIABLES,
  relatedVariables: ["OPENAI_BASE_URL"],
  endpoints: [{ variable: "OPENAI_BASE_URL", url: "https://api.openai.com/v1" }],
  loginHosts: ["api.openai.com", "auth.openai.com", "chatgpt.com"],
  reserved: /^(?:CODEX|OPENAI)_/,
};
const PROBE_DEADLINE_MS = 30_000;

export function codexAdapter(config: ConfigOf<"codex">): Adapter {
  return {
    program: config.command?.[0] ?? "codex",
    installHint:
      "Install Codex with `npm install -g @openai/codex`, or give its path as the agent's `command`.",
    minimum: { package: "@openai/codex", version: "0.177.3" },
    loginPath: ".codex/auth.json",
    async run(call) {
      const { request } = call;
      const { role, resume, prompt, checkout, home } = request;
      const auditing = role === "auditor";
      // Only auditors use Codex's sandbox, which would block a worker's `git commit` and network.
      const readOnly = auditing && (await ownSandboxWorks(config, call));
      const reader = new CodexStream(resume?.totals);
      const result = await runCli(config, call, {
        auth: AUTH,
        env: agentVariables(AUTH, config, call, { OPENAI_BASE_URL: config.baseUrl }),
        args: [
          "exec",
          "--json",
          "--skip-git-repo-check",
          `--sandbox=${readOnly ? "read-only" : "danger-full-access"}`,
          ...(auditing ? ["--ignore-rules"] : []),
          ...config.args,
          ...(resume ? ["resume", resume.id] : []),
          "-",
        ],
        // Codex always loads skills from its working directory, so an auditor starts outside the checkout.
        cwd: auditing ? home : checkout,
        stdin: auditing ? `The repository is at ${checkout}. Run your commands there.\n\n${prompt}` : prompt,
        files: (env) => ({ ".codex/config.toml": settingsFile(config, request, env) }),
        reader,
      });
      return withTotals(result, reader.totals, request);
    },
  };
}

/** Where Codex's sandbox cannot start, as in most containers, every command fails but the CLI exits with 0. */
async function ownSandboxWorks(config: ConfigOf<"codex">, call: AgentCall): Promise<boolean> {
  const { program, request, run, signal } = call;
  const command = [realpathSync(program), ...(config.command?.slice(1) ?? [])] as const;
  const { ending } = await run(
    {
      ...agentProcess(command, { mounts: config.mounts }, call),
      cwd: request.home,
      argv: [...command, "sandbox", "--", "/bin/sh", "-c", ":"],
      env: config.env.PATH === undefined ? {} : { PATH: config.env.PATH },
      deadlineMs: PROBE_DEADLINE_MS,
    },
    signal,
  );
  return succeeded(ending);
}
