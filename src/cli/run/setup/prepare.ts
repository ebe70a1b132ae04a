import type { Environment } from "../../../agents/cli/program.js";
import type { Config } from "../../../config/schema/settings.js";
import type { Sandbox } from "../../../sandbox/sandbox.js";
import { sandboxOrConsent, type SandboxOptions } from "../../sandbox.js";
import type { Terminal } from "../../terminal.js";
import { type RunChoices, configOf } from "./choices.js";
import { withAgentKey } from "../key.js";
import type { Dialog } from "../../dialog.js";
import type { UserRepo } from "../user-repo.js";

export interface PreparedRun {
  config: Config;
  sandbox: Sandbox;
  environment: Environment;
}

/** Settles what is never saved, and so is asked again by `resume`: leave to go unconfined, and the agent's key. */
export async function prepare(
  terminal: Terminal,
  dialog: Dialog,
  { userRepo, choices }: { userRepo: UserRepo; choices: RunChoices },
  options: SandboxOptions,
): Promise<PreparedRun> {
  const sandbox = await sandboxOrConsent(
    await configOf(userRepo, choices, terminal.environment),
    options,
    dialog,
  );
  const environment = await withAgentKey(terminal.environment, dialog, choices);
  // Loaded again, so that a pasted key is among the secrets that are redacted and scanned for.
  return { config: await configOf(userRepo, choices, environment), sandbox, environment };
}
