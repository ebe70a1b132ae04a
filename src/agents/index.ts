import { messageOf, SetupError } from "../common/errors.js";
import type { AgentConfig } from "../config/config.js";
import { type Adapter, type AgentDeps, type ConfigOf, failedEnding } from "./adapter.js";
import type { Agent } from "./agent.js";
import { claudeAdapter } from "./claude.js";
import { commandAdapter } from "./command.js";
import { type Environment, findProgram } from "./program.js";

const ADAPTERS: { [Kind in AgentConfig["kind"]]: (config: ConfigOf<Kind>) => Adapter } = {
  claude: claudeAdapter,
  command: commandAdapter,
};

export function createAgent(name: string, config: AgentConfig, deps: AgentDeps): Agent {
  const adapter = adapterFor(config.kind, config);
  return {
    name,
    async run(request, signal) {
      try {
        // Looked up for each run, because upgrading a CLI can move it.
        return await adapter.run(locate(name, config, deps.environment), deps, request, signal);
      } catch (error) {
        signal.throwIfAborted();
        return failedEnding({ kind: "not-started", cause: messageOf(error).replace(/\.$/, "") }, "");
      }
    },
  };
}

/** Throws a SetupError if the agent's program is missing. It runs nothing. */
export function checkAgent(name: string, config: AgentConfig, environment: Environment): void {
  locate(name, config, environment);
}

function locate(name: string, config: AgentConfig, environment: Environment): string {
  const { program, installHint } = adapterFor(config.kind, config);
  const path = findProgram(program, config.env, environment);
  if (path !== undefined) return path;
  const flaw = program.includes("/") ? "is not an executable file" : "is not on PATH";
  throw new SetupError(`agents.${name} needs ${program}, which ${flaw}. ${installHint}`);
}

function adapterFor<Kind extends AgentConfig["kind"]>(kind: Kind, config: ConfigOf<Kind>): Adapter {
  return ADAPTERS[kind](config);
}
