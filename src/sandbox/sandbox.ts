import { SetupError } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import type { SharedNetwork } from "./network/shared-network.js";

export interface Sandbox {
  readonly name: "bubblewrap" | "user" | "wrapper" | "off";
  prepare(confinement: Confinement): Promise<Launch>;
}

export interface Confinement {
  cwd: string;
  home: string;
  tmp: string;
  /** Includes `home` and `tmp`. */
  writable: readonly string[];
  readable: readonly string[];
  /** False gives the run only a private loopback. */
  network: boolean;
  /** The loopback to use in place of a private one. */
  sharedNetwork?: SharedNetwork;
  env: Readonly<Record<string, string>>;
}

/** How to start one run, and how to clean up after it. */
export interface Launch {
  /** Goes in front of the program. Anyone on the machine can read it, so it holds no secret. */
  prefix: readonly string[];
  /** The whole environment of the first process. */
  env: Readonly<Record<string, string>>;
  /** The prefix stays as the program's parent, and turns death by signal N into exit code 128 + N. */
  signalsAsExitCodes?: boolean;
  /** Killing the first process kills the whole tree at once, so it must not get SIGTERM. */
  spareLeader?: boolean;
  /** Folders, as the run sees them, whose files take memory and no disk. */
  foldersInMemory?: readonly string[];
  /** Every process of this user belongs to the run. */
  uid?: number;
  /** Runs once the tree is dead, even if the service has died too. */
  cleanup?: readonly string[];
  release?: () => void;
}

/** Whether the sandbox can give a run its own network, with the gateway as the only route out. */
export function canIsolateNetwork({ name }: Sandbox): boolean {
  return name === "bubblewrap";
}

/** Throws at start-up if the config needs network isolation that the sandbox lacks. */
export function checkNetworks(sandbox: Sandbox, config: Pick<Config, "network" | "repos">): void {
  const { name } = sandbox;
  checkServices(sandbox, config);
  if (canIsolateNetwork(sandbox)) return;
  for (const [repo, { checks, network }] of Object.entries(config.repos)) {
    // With `sandbox: off`, the operator has already accepted that runs are unconfined.
    if (name !== "off" && config.network !== "open" && network !== "open") {
      throw new SetupError(
        `The "${name}" sandbox cannot close the network, so the runs of ${repo} could reach all that this machine can. ` +
          "Use bubblewrap, or accept that with `network: open`.",
      );
    }
    const offline = Object.keys(checks).find((check) => checks[check]?.network === false);
    if (offline === undefined || name === "wrapper") continue;
    throw new SetupError(
      `repos.${repo}.checks.${offline} has \`network: false\`, but the "${name}" sandbox cannot switch the network off. ` +
        "Use bubblewrap or a wrapper, or remove that line.",
    );
  }
}

/** On the machine's network, only presets can be kept apart: each gets a free port and a password. */
function checkServices(sandbox: Sandbox, config: Pick<Config, "network" | "repos">): void {
  for (const [repo, { services, checks, network }] of Object.entries(config.repos)) {
    const isolates = canIsolateNetwork(sandbox);
    const names = Object.keys(services);
    if (names.length === 0 || (isolates && config.network !== "open" && network !== "open")) continue;
    const fix = isolates ? "Replace `network: open` with `network.allow`" : "Use bubblewrap";
    const custom = names.find((name) => typeof services[name] === "object");
    if (custom !== undefined) {
      throw new SetupError(
        `repos.${repo}.services.${custom} would listen on this machine's network, where dispatches would share it. ` +
          `${fix}, or start that server in the check's own command.`,
      );
    }
    const offline = Object.keys(checks).find((check) => checks[check]?.network === false);
    if (offline === undefined) continue;
    throw new SetupError(
      `repos.${repo}.checks.${offline} has \`network: false\`, so it could not reach services that listen on this machine's network. ` +
        `${fix}, or remove that line.`,
    );
  }
}

export function requireNetwork(name: Sandbox["name"], { network }: Confinement): void {
  if (network) return;
  throw new SetupError(
    `The "${name}" sandbox cannot switch the network off. Use bubblewrap or a wrapper, or allow the network.`,
  );
}
