import { agentVariables, ANY_VENDOR } from "../access/credentials.js";
import { withOwnModel } from "../access/model-access.js";
import { type Adapter, agentProcess, type ConfigOf } from "../adapter.js";
import { RunRecord } from "../cli/run-record.js";
import { withTotals } from "../cli/usage.js";
import { AcpTurn } from "./turn.js";

/** The vendor is unknown, so the agent gets only the keys in its own config. */
const AUTH = { credentials: [], relatedVariables: [], reserved: ANY_VENDOR };

/** Any agent that speaks the Agent Client Protocol on its stdin and stdout. */
export function acpAdapter(config: ConfigOf<"acp">): Adapter {
  return {
    program: config.command[0],
    installHint: "Install it, or correct the agent's `command`.",
    loginPath: config.loginPath,
    async run(call) {
      const { program, request, run, limits, signal } = call;
      // Loaded lazily: the SDK's schemas are costly, and most services have no ACP agent.
      const sdk = await import("@agentclientprotocol/sdk");
      const record = new RunRecord(request.onEvent);
      const turn = new AcpTurn(config, request, (event) => record.add(event));

      const [{ ending }, conclusion] = await Promise.all([
        run(
          {
            ...agentProcess([program, ...config.command.slice(1), ...config.args], config, call),
            env: agentVariables(AUTH, config, call),
            network: withOwnModel(request.network, config.env),
            stdin: turn.transport.stdin,
            silenceMs: limits.silence,
            onLine: (line) => turn.transport.read(line),
            onStderrLine: (line) => record.addStderr(line),
          },
          signal,
        ).finally(() => turn.transport.end()),
        turn.run(sdk),
      ]);
      // Once the turn has a result, the exit status is ignored: many agents have to be killed.
      const result = record.result(conclusion ? { kind: "exit", code: 0 } : ending, conclusion);
      return withTotals(turn.grants.addTo(result), turn.totals, request);
    },
  };
}
