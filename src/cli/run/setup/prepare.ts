import type { Environment } from "../../../agents/cli/program.js";
import { isDetectable, keyAdvice, keyIn, variableFor } from "../../../agents/detect.js";
import { SetupError } from "../../../common/errors.js";
import type { Config } from "../../../config/schema/settings.js";
import type { Sandbox } from "../../../sandbox/sandbox.js";
import type { Dialog } from "../../dialog.js";
import { type SandboxOptions, sandboxOrConsent } from "../../sandbox.js";
import type { Terminal } from "../../terminal.js";
import type { UserRepo } from "../user-repo.js";
import { configOf, type RunChoices } from "./choices.js";

export interface PreparedSession {
  config: Config;
  sandbox: Sandbox;
  environment: Environment;
}

/** Gets consent to run without a sandbox, and the agent's key. Neither is saved, so `resume` asks again. */
export async function prepare(
  terminal: Terminal,
  dialog: Dialog,
  { userRepo, choices }: { userRepo: UserRepo; choices: RunChoices },
  options: SandboxOptions,
): Promise<PreparedSession> {
  const config = await configOf(userRepo, choices, terminal.environment);
  const sandbox = await sandboxOrConsent(config, options, dialog);
  const environment = await withAgentKey(terminal.environment, dialog, choices);
  // Loaded again, so that a pasted key is among the secrets that are redacted and scanned for.
  return { config: await configOf(userRepo, choices, environment), sandbox, environment };
}

/** The environment, with a key for the agent that `run` chose. A pasted key lasts only as long as the command. */
export async function withAgentKey(
  environment: Environment,
  dialog: Dialog,
  { agent }: RunChoices,
): Promise<Environment> {
  const kind = agent?.settings?.kind;
  if (kind === undefined || !isDetectable(kind) || keyIn(environment, kind)) return environment;
  // A provider of the user's own, such as a local model, may ask for none.
  if (kind === "copilot" && environment.COPILOT_PROVIDER_BASE_URL) return environment;

  const fix = "Set the key's variable in the environment, and try again.";
  if (!dialog.isInteractive)
    throw new SetupError(`${keyAdvice(kind)}\nThere is no terminal to ask for it. ${fix}`);
  dialog.tell(keyAdvice(kind));
  for (;;) {
    const key = await dialog.askSecret(`Paste a key for ${kind} (it is not shown or saved):`);
    if (!key) throw new SetupError(`No key was given, so nothing was started. ${fix}`);
    if (/^\S+$/.test(key)) {
      const variable = variableFor(kind, key);
      dialog.tell(`To skip this question next time, set ${variable}.`);
      return { ...environment, [variable]: key };
    }
    dialog.tell("Paste it whole, as one word.");
  }
}
