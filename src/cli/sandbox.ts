import { SetupError } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import { NoSandboxError } from "../sandbox/backends/choose.js";
import { noSandbox } from "../sandbox/backends/off.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { sandboxFor } from "../service/tools.js";
import type { Dialog } from "./dialog.js";

export interface SandboxOptions {
  /** False with `--no-sandbox`. */
  sandbox: boolean;
}

const RISK = "Without a sandbox, agents and checks can reach all your files, keys and network.";
const FLAG = "To go on without one, give --no-sandbox.";

/** The sandbox for `run`, `resume`, `audit` and `replay`. Going without one takes --no-sandbox, the config or the user's yes. */
export async function sandboxOrConsent(
  config: Config,
  options: SandboxOptions,
  dialog: Dialog,
): Promise<Sandbox> {
  if (!options.sandbox) return noSandbox();
  try {
    return await sandboxFor(config);
  } catch (error) {
    if (!(error instanceof NoSandboxError)) throw error;
    const problem = `${error.detail}\n${error.bubblewrapFix}\n${RISK}`;
    // If the config names a sandbox, the user is not offered to go without it.
    if (config.sandbox !== "auto" || !dialog.isInteractive) throw new SetupError(`${problem} ${FLAG}`);
    dialog.tell(problem);
    if (/^y(?:es)?$/i.test((await dialog.ask("Go on without a sandbox? [y/N]")) ?? "")) return noSandbox();
    throw new SetupError(`Nothing was started, since no sandbox works. ${FLAG}`);
  }
}
