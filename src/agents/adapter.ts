import type { AgentConfig } from "../config/schema/settings.js";
import type { Ending, RunUntrusted, UntrustedProcess } from "../sandbox/process.js";
import type { Logins } from "./access/logins.js";
import type { Agent, AgentRequest, AgentResult } from "./agent.js";
import type { Environment } from "./cli/program.js";
import { endingFailure } from "./cli/run-record.js";

export interface AgentDeps {
  run: RunUntrusted;
  limits: { run: number; silence: number };
  environment: Environment;
  /** Whether a run can reach a relay on the host's loopback, and so needs no real key. */
  relays: boolean;
  logins: Logins;
}

/** One kind of agent, with its config applied. */
export interface Adapter {
  /** A path, or a name to look for on `PATH`. */
  program: string;
  installHint: string;
  /** The npm package, and its oldest version that has every flag the adapter uses. */
  minimum?: { package: string; version: string };
  /** Where in its home the CLI looks for its login. */
  loginPath?: string;
  /** `program` is the resolved path. */
  run(program: string, deps: AgentDeps, ...call: Parameters<Agent["run"]>): Promise<AgentResult>;
}

export type ConfigOf<Kind extends AgentConfig["kind"]> = Extract<AgentConfig, { kind: Kind }>;

/** Where an agent starts and what it may touch. Only a worker can change its checkout. */
export function confinement(
  { role, checkout, cwd = checkout, home, readable, writable = [], network }: AgentRequest,
  alsoReadable: readonly string[],
): Pick<UntrustedProcess, "cwd" | "home" | "writable" | "readable" | "network"> {
  const paths = [...readable, ...alsoReadable];
  return role === "auditor"
    ? { cwd, home, network, writable: [], readable: [checkout, ...paths] }
    : { cwd, home, network, writable: [checkout, ...writable], readable: paths };
}

export function failedEnding(ending: Ending, output: string): AgentResult {
  return { ok: false, failure: endingFailure(ending, output) };
}

export function crashed(summary: string, output: string): AgentResult {
  return { ok: false, failure: { kind: "crash", summary, output } };
}
