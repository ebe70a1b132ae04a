import { realpathSync } from "node:fs";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import type { NetworkAccess } from "../../sandbox/network/access.js";
import type { Ending } from "../../sandbox/process.js";
import { type AgentDeps, confinement } from "../adapter.js";
import type { AgentRequest, AgentResult } from "../agent.js";
import { type HomeFiles, withHomeFiles } from "./home.js";
import { filesNamedBy } from "./program.js";
import { type Conclusion, RunRecord } from "./run-record.js";

/** Parses the output of one CLI run. Its memory use must be bounded, whatever it reads. */
export interface StreamReader {
  read(line: string): AgentEvent[];
  conclude(end: { ending: Ending; stderr: string }): Conclusion;
}

interface CliConfig {
  command?: readonly string[] | undefined;
  mounts: readonly string[];
  mcp: Readonly<Record<string, { command: readonly string[] }>>;
}

export interface CliRun {
  /** The resolved path. The rest of the config's `command` follows, then `args`. */
  program: string;
  config: CliConfig;
  /** The adapter's flags and the config's `args`. */
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  network: NetworkAccess;
  stdin: string;
  /** Default: the checkout. */
  cwd?: string | undefined;
  files?: HomeFiles;
  reader: StreamReader;
}

/** Runs a CLI that prints a line for each event, under the run limit and the silence limit. */
export async function runCli(
  { program, config, args, env, network, stdin, cwd, files = {}, reader }: CliRun,
  { run, limits }: AgentDeps,
  request: AgentRequest,
  signal: AbortSignal,
): Promise<AgentResult> {
  const argv = [realpathSync(program), ...(config.command?.slice(1) ?? []), ...args] as const;
  const servers = Object.values(config.mcp).flatMap(({ command }) => command);
  const record = new RunRecord(request.onEvent);
  const { ending } = await withHomeFiles(request.home, files, () =>
    run(
      {
        ...confinement(request, [...filesNamedBy([...argv, ...servers]), ...config.mounts]),
        cwd: cwd ?? request.checkout,
        argv,
        env,
        network,
        stdin,
        deadlineMs: request.deadlineMs ?? limits.run,
        silenceMs: limits.silence,
        onLine: (line) => reader.read(line).forEach((event) => record.add(event)),
        onStderrLine: (line) => record.addStderr(line),
      },
      signal,
    ),
  );
  return record.result(ending, reader.conclude({ ending, stderr: record.stderr }));
}
