import { SetupError } from "../../common/errors.js";
import type { SandboxConfig } from "../../config/config.js";
import { noSandbox } from "./off.js";
import type { Sandbox } from "./sandbox.js";
import { wrapperSandbox } from "./wrapper.js";

export async function chooseSandbox(config: SandboxConfig, _options: { hidden: string[] }): Promise<Sandbox> {
  if (config === "off") return noSandbox();
  if (typeof config === "object") return wrapperSandbox(config.wrapper);
  throw new SetupError("No sandbox works here. Set `sandbox` to `{ wrapper: [...] }` or `off`.");
}
