import { agentVariables, ANY_VENDOR } from "../access/credentials.js";
import { withOwnModel } from "../access/model-access.js";
import { type Adapter, type ConfigOf, confinement } from "../adapter.js";
import { filesNamedBy } from "../cli/program.js";
import { RunRecord } from "../cli/run-record.js";
import { withTotals } from "../cli/usage.js";
import { AcpTurn } from "./turn.js";

/** The vendor is unknown, so the agent gets only the keys in its own config. */
const AUTH = { credentials: [], relatedVariables: [], reserved: ANY_VENDOR };

/** Any agent that speaks the Agent Client Protocol on its stdin and stdout. */
export function acpAdapter(config: ConfigOf<"acp">): Adapter {
  const [name, ...leadingArgs] = config.command;
  return {
    program: name,
    installHint: "Install it, or correct the agent's `command`.",
    loginPath: config.loginPath,
    async run(program, { run, limits, environment }, request, signal) {
      // Loaded lazily: the SDK's schemas are costly, and most services have no ACP agent.
      const sdk = await import("@agentclientprotocol/sdk");
      const argv = [program, ...leadingArgs, ...config.args] as const;
      const servers = Object.values(config.mcp).flatMap(({ command }) => command);
      const record = new RunRecord(request.onEvent);
      const turn = new AcpTurn(config, request, (event) => record.add(event));
      const { transport } = turn;

      const [{ ending }, conclusion] = await Promise.all([
        run(
          {
            ...confinement(request, [...filesNamedBy([...argv, ...servers]), ...config.mounts]),
            argv,
            env: agentVariables(AUTH, config, { request, environment }),
            network: withOwnModel(request.network, config.env),
            stdin: transport.stdin,
            deadlineMs: request.deadlineMs ?? limits.run,
            silenceMs: limits.silence,
            onLine: (line) => transport.read(line),
            onStderrLine: (line) => record.addStderr(line),
          },
          signal,
        ).finally(() => transport.end()),
        turn.run(sdk),
      ]);
      // Once the turn has a result, the exit status is ignored: many agents have to be killed.
      const result = record.result(conclusion ? { kind: "exit", code: 0 } : ending, conclusion);
      return withTotals(turn.grants.addTo(result), turn.totals, request);
    },
  };
}
