import { createRunner } from "../../src/workspace/run-untrusted.js";
import { noSandbox } from "../../src/workspace/sandbox/off.js";

export function unsandboxedRunner() {
  return createRunner(noSandbox());
}
