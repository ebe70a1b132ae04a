import { requireNetwork, type Sandbox } from "../sandbox.js";

/** Confines nothing: the process has all the rights of the service's user. */
export function noSandbox(): Sandbox {
  return {
    name: "off",
    async prepare(confinement) {
      requireNetwork("off", confinement);
      return { prefix: [], env: confinement.env };
    },
  };
}
