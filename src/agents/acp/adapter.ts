import { agentVariables } from "../access/credentials.js";
import { withOwnModel } from "../access/model-access.js";
import { ANY_VENDOR } from "../access/vendor-variables.js";
import { type Adapter, type ConfigOf, confinement } from "../adapter.js";
import { filesNamedBy } from "../cli/program.js";
import { RunRecord } from "../cli/run-record.js";
import { withTotals } from "../cli/session.js";
import { Conversation } from "./conversation.js";

/** Its vendor is unknown, so it gets none of the service's keys: only what its config gives it. */
const ACCOUNT = { credentials: [], companions: [], reserved: ANY_VENDOR };

/** Any agent that speaks the Agent Client Protocol on its stdin and stdout. */
export function acpAdapter(config: ConfigOf<"acp">): Adapter {
  const [name, ...leadingArgs] = config.command;
  return {
    program: name,
    installHint: "Install it, or correct the agent's `command`.",
    loginPath: config.loginPath,
    async run(program, { run, limits, environment }, request, signal) {
      // Only a service that has such an agent pays for the SDK's schemas.
      const sdk = await import("@agentclientprotocol/sdk");
      const argv = [program, ...leadingArgs, ...config.args] as const;
      const servers = Object.values(config.mcp).flatMap(({ command }) => command);
      const record = new RunRecord(request.onEvent);
      const conversation = new Conversation(config, request, (event) => record.add(event));
      const { wire } = conversation;

      const [{ ending }, conclusion] = await Promise.all([
        run(
          {
            ...confinement(request, [...filesNamedBy([...argv, ...servers]), ...config.mounts]),
            argv,
            env: agentVariables(ACCOUNT, config, { request, environment }),
            network: withOwnModel(request.network, config.env),
            stdin: wire.stdin,
            deadlineMs: request.deadlineMs ?? limits.run,
            silenceMs: limits.silence,
            onLine: (line) => wire.read(line),
            onStderrLine: (line) => record.addStderr(line),
          },
          signal,
        ).finally(() => wire.end()),
        conversation.hold(sdk),
      ]);
      // Once a turn has its answer, it does not matter how the process went: many have to be stopped.
      const result = record.result(conclusion ? { kind: "exit", code: 0 } : ending, conclusion);
      return withTotals(conversation.grants.addTo(result), conversation.totals, request);
    },
  };
}
