import { homedir } from "node:os";
import { SetupError } from "../../common/errors.js";
import { findProgram } from "../filesystem/paths.js";
import type { Sandbox } from "../sandbox.js";

/** Leaves confinement to the operator's program, and tells it what the run may reach. */
export function wrapperSandbox([name, ...args]: readonly [string, ...string[]]): Sandbox {
  // Resolved at start-up, because a run's PATH may lead into its checkout.
  const program = findProgram(name);
  if (program === undefined) {
    throw new SetupError(`The sandbox wrapper "${name}" is not an executable file. Correct sandbox.wrapper.`);
  }
  return {
    name: "wrapper",
    async prepare({ cwd, home, tmp, writable, readable, network, env }) {
      return {
        prefix: [program, ...args],
        env: {
          ...env,
          // The wrapper has the service's rights, so it must not load settings from a home that a run can write.
          HOME: homedir(),
          COUNTERSIGN_SANDBOX_CWD: cwd,
          COUNTERSIGN_SANDBOX_HOME: home,
          COUNTERSIGN_SANDBOX_TMPDIR: tmp,
          COUNTERSIGN_SANDBOX_WRITABLE: onePerLine(writable),
          COUNTERSIGN_SANDBOX_READABLE: onePerLine(readable),
          COUNTERSIGN_SANDBOX_ENV: onePerLine(Object.keys(env)),
          COUNTERSIGN_SANDBOX_NETWORK: network ? "on" : "off",
        },
        signalsAsExitCodes: true,
      };
    },
  };
}

function onePerLine(items: readonly string[]): string {
  const broken = items.find((item) => item.includes("\n"));
  if (broken !== undefined) {
    throw new SetupError(
      `${JSON.stringify(broken)} has a line break, so a wrapper cannot be given it. Rename it.`,
    );
  }
  return items.join("\n");
}
