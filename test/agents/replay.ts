import type { StreamReader } from "../../src/agents/cli/run-cli.js";
import { RunRecord } from "../../src/agents/cli/run-record.js";
import type { AgentEvent } from "../../src/dispatch/model/agent-run.js";
import type { Ending } from "../../src/sandbox/process.js";

/** The events and the result of a run that printed these lines. */
export function replay(
  reader: StreamReader,
  lines: string[],
  ending: Ending = { kind: "exit", code: 0 },
  stderr = "",
) {
  const events: AgentEvent[] = [];
  const record = new RunRecord((event) => events.push(event));
  for (const event of lines.flatMap((line) => reader.read(line))) record.add(event);
  record.addStderr(stderr);
  return { events, result: record.result(ending, reader.conclude({ ending, stderr })) };
}
