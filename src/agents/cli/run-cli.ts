import { realpathSync } from "node:fs";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import type { Ending } from "../../sandbox/process.js";
import type { ProviderAuth } from "../access/credentials.js";
import { withModelAccess } from "../access/model-access.js";
import { type AgentCall, agentProcess, type ConfigOf } from "../adapter.js";
import type { AgentResult } from "../agent.js";
import { type HomeFiles, withHomeFiles } from "./home.js";
import type { Environment } from "./program.js";
import { type Conclusion, RunRecord } from "./run-record.js";

/** Parses the output of one CLI run. Its memory use must be bounded, whatever it reads. */
export interface StreamReader {
  read(line: string): AgentEvent[];
  conclude(end: { ending: Ending; stderr: string }): Conclusion;
}

interface CliRun {
  auth: ProviderAuth;
  /** Contains the real keys. */
  env: Readonly<Record<string, string>>;
  /** The adapter's flags and the config's `args`. They follow the config's `command`. */
  args: readonly string[];
  stdin: string;
  /** Default: the checkout. */
  cwd?: string;
  /** Receives the variables that the CLI starts with, in which relays may have replaced keys and URLs. */
  files(this: void, env: Environment): HomeFiles;
  reader: StreamReader;
}

/** Runs a CLI that prints a line for each event, under the run limit and the silence limit. */
export function runCli(
  config: Pick<ConfigOf<"claude">, "command" | "mounts" | "mcp">,
  call: AgentCall,
  { auth, env, args, stdin, cwd = call.request.checkout, files, reader }: CliRun,
): Promise<AgentResult> {
  const { program, request, run, limits, signal } = call;
  const argv = [realpathSync(program), ...(config.command?.slice(1) ?? []), ...args] as const;
  const record = new RunRecord(request.onEvent);
  return withModelAccess(auth, { env, request, deps: call }, async (access) => {
    const { ending } = await withHomeFiles(request.home, files(access.env), () =>
      run(
        {
          ...agentProcess(argv, config, call),
          ...access,
          cwd,
          stdin,
          silenceMs: limits.silence,
          onLine: (line) => reader.read(line).forEach((event) => record.add(event)),
          onStderrLine: (line) => record.addStderr(line),
        },
        signal,
      ),
    );
    return record.result(ending, reader.conclude({ ending, stderr: record.stderr }));
  });
}
