import { createRunner } from "../../src/sandbox/run-untrusted.js";
import { noSandbox } from "../../src/sandbox/backends/off.js";

export function unsandboxedRunner() {
  return createRunner(noSandbox());
}
