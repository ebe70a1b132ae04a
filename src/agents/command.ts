import { type ProcessResult, succeeded } from "../workspace/process.js";
import { type Adapter, type ConfigOf, confinement, crashed, failedEnding } from "./adapter.js";
import type { AgentRequest, AgentResult } from "./agent.js";
import { filesNamedBy } from "./program.js";

/** Any program: the prompt on stdin, the final message on stdout. */
export function commandAdapter(config: ConfigOf<"command">): Adapter {
  const [name, ...args] = config.command;
  return {
    program: name,
    installHint: "Install it, make it executable with `chmod +x`, or correct the agent's `command`.",
    async run(program, { run, limits }, request, signal) {
      const result = await run(
        {
          ...confinement(request, [...filesNamedBy([program, ...args]), ...config.mounts]),
          argv: [program, ...args],
          env: { ...request.env, ...config.env },
          stdin: [request.system, request.prompt].filter((part) => part !== "").join("\n\n"),
          // No silence limit: a program may well print nothing until it exits.
          deadlineMs: limits.run,
        },
        signal,
      );
      return outcome(result, request.role);
    },
  };
}

function outcome(
  { ending, stdout, stdoutCut, tail }: ProcessResult,
  role: AgentRequest["role"],
): AgentResult {
  if (!succeeded(ending)) return failedEnding(ending, tail);
  if (!stdoutCut) return { ok: true, message: stdout };
  // The part that was lost could hold a second verdict.
  if (role === "auditor") return crashed("printed more on stdout than a verdict may hold", tail);
  return { ok: true, message: `${stdout}\n\n(The report was too long, and is cut short here.)` };
}
