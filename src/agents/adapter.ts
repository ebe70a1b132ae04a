import type { AgentConfig } from "../config/schema/settings.js";
import type { RunUntrusted, UntrustedProcess } from "../sandbox/process.js";
import type { Logins } from "./access/logins.js";
import type { AgentRequest, AgentResult } from "./agent.js";
import { type Environment, filesNamedBy } from "./cli/program.js";

export interface AgentDeps {
  run: RunUntrusted;
  limits: { run: number; silence: number };
  environment: Environment;
  /** Whether a run can reach a relay on the host's loopback, and so needs no real key. */
  relays: boolean;
  logins: Logins;
}

/** One run of an agent. */
export interface AgentCall extends AgentDeps {
  /** The resolved path. */
  program: string;
  request: AgentRequest;
  signal: AbortSignal;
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
  run(call: AgentCall): Promise<AgentResult>;
}

export type ConfigOf<Kind extends AgentConfig["kind"]> = Extract<AgentConfig, { kind: Kind }>;

/** How to start `argv`: where, for how long, and what it may touch. Only a worker can change its checkout. */
export function agentProcess(
  argv: UntrustedProcess["argv"],
  { mounts, mcp = {} }: { mounts: readonly string[]; mcp?: ConfigOf<"claude">["mcp"] },
  { request, limits }: AgentCall,
): Omit<UntrustedProcess, "env"> {
  const { role, checkout, cwd = checkout, home, readable, writable = [], deadlineMs = limits.run } = request;
  const servers = Object.values(mcp).flatMap(({ command }) => command);
  const paths = [...readable, ...filesNamedBy([...argv, ...servers]), ...mounts];
  const common = { argv, cwd, home, deadlineMs, sharedNetwork: request.sharedNetwork };
  return role === "auditor"
    ? { ...common, writable: [], readable: [checkout, ...paths] }
    : { ...common, writable: [checkout, ...writable], readable: paths };
}
