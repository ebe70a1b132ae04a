import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Logins } from "../../src/agents/access/logins.js";
import type { AgentRequest } from "../../src/agents/agent.js";
import { createAgent } from "../../src/agents/index.js";
import type { AgentConfig } from "../../src/config/schema/settings.js";
import type { UntrustedProcess } from "../../src/sandbox/process.js";
import { unsandboxedRunner } from "../support/runner.js";

interface RunOptions extends Partial<AgentRequest> {
  environment?: Record<string, string | undefined>;
  limits?: { run: number; silence: number };
  signal?: AbortSignal;
  /** False shows which of the real keys are the agent's. */
  relays?: boolean;
}

/** A temporary folder with a `checkout` and a `home` in it, and a way to run an agent there. */
export async function workplace(files: Record<string, string> = {}) {
  const root = await realpath(await mkdtemp(join(tmpdir(), "cs-agent-")));
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  const checkout = join(root, "checkout");
  const home = join(root, "home");
  await Promise.all([mkdir(checkout), mkdir(home)]);
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }

  /** What the runner was asked to start. */
  const started: UntrustedProcess[] = [];
  const logins = new Logins();
  const runner = unsandboxedRunner();

  function run(config: AgentConfig, options: RunOptions = {}) {
    const {
      environment = {},
      relays = true,
      limits = { run: 50_000, silence: 50_000 },
      signal = new AbortController().signal,
      ...request
    } = options;
    const agent = createAgent("mine", config, {
      limits,
      environment,
      relays,
      logins,
      run(untrusted, runSignal) {
        started.push(untrusted);
        return runner(untrusted, runSignal);
      },
    });
    const defaults = { system: "Be careful.", prompt: "Add tax.", checkout, home, env: {}, readable: [] };
    return agent.run(
      { role: "worker", network: { open: false, allow: [], endpoints: [] }, ...defaults, ...request },
      signal,
    );
  }

  return { root, checkout, home, started, run };
}
