import { noSandbox } from "../../src/sandbox/backends/off.js";
import { createRunner } from "../../src/sandbox/run-untrusted.js";

export function unsandboxedRunner() {
  return createRunner(noSandbox());
}
