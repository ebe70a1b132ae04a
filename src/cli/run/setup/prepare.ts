import type { Environment } from "../../../agents/cli/program.js";
import type { Config } from "../../../config/schema/settings.js";
import type { Sandbox } from "../../../sandbox/sandbox.js";
import { agreedSandbox, type SandboxOptions } from "../../sandbox.js";
import type { Terminal } from "../../terminal.js";
import { type Choices, configOf } from "./choices.js";
import { withAgentKey } from "../key.js";
import type { Person } from "../../dialog.js";
import type { Place } from "../user-repo.js";

export interface Prepared {
  config: Config;
  sandbox: Sandbox;
  environment: Environment;
}

/** Settles what is never saved, and so is asked again by `resume`: leave to go unconfined, and the agent's key. */
export async function prepare(
  terminal: Terminal,
  person: Person,
  { place, choices }: { place: Place; choices: Choices },
  options: SandboxOptions,
): Promise<Prepared> {
  const sandbox = await agreedSandbox(await configOf(place, choices, terminal.environment), options, person);
  const environment = await withAgentKey(terminal.environment, person, choices);
  // Loaded again, so that a pasted key is among the secrets that are redacted and scanned for.
  return { config: await configOf(place, choices, environment), sandbox, environment };
}
