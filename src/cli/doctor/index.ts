import { resolve } from "node:path";
import { diagnoseSafely, type Diagnosis, failure, hasFailed, ok } from "../../common/diagnosis.js";
import { CommandFailed, SetupError } from "../../common/errors.js";
import { withInterruption } from "../../common/interruption.js";
import type { Config } from "../../config/schema/settings.js";
import { type RefusedHost, withRefused } from "../../dispatch/model/refused-hosts.js";
import { checkGit, GIT_FIX } from "../../git/version.js";
import { createRedactor } from "../../secrets/redact.js";
import { createLog } from "../../service/log.js";
import type { TickingTerminal } from "../output/ticker.js";
import { type CommonOptions, configFor, type Terminal } from "../terminal.js";
import { diagnoseChannels } from "./checks/channels.js";
import { diagnoseFiles } from "./checks/files.js";
import { diagnoseNetwork } from "./checks/network.js";
import { diagnoseStore } from "./checks/store.js";
import { diagnoseWork } from "./checks/work.js";
import type { DoctorContext } from "./context.js";
import { createMemoryState } from "./memory-state.js";
import { formatDiagnosis, styleFor, summaryOf } from "./report.js";

export interface DoctorOptions extends CommonOptions {
  ping?: boolean;
  quick?: boolean;
}

export async function doctor(terminal: TickingTerminal, options: DoctorOptions): Promise<void> {
  const { stdout, stderr, environment, ticker } = terminal;
  const config = await loadOrReport(terminal, options);
  const redact = createRedactor(config.secrets);
  const style = styleFor(terminal, config);
  const checks: Diagnosis[] = [];

  const examine = async (signal: AbortSignal): Promise<void> => {
    const log = createLog(config, "error", stderr);
    for await (const found of examineAll(
      { config, environment, log, signal, track: ticker.track },
      options,
    )) {
      signal.throwIfAborted();
      const check = { ...found, detail: redact(found.detail), fix: found.fix && redact(found.fix) };
      checks.push(check);
      // A repo's checks can take minutes, so each line is shown as soon as it is known.
      if (!options.json) stdout.write(`${formatDiagnosis(check, style)}\n`);
    }
  };
  await ticker.trackOverall("the diagnosis", () => withInterruption(examine));

  if (options.json) printJson(terminal, checks);
  else stdout.write("\n");
  if (checks.some(hasFailed)) throw new CommandFailed(summaryOf(checks));
  if (!options.json) stdout.write(`${summaryOf(checks)}\n`);
}

async function* examineAll(
  given: Omit<DoctorContext, "onRefused">,
  options: DoctorOptions,
): AsyncGenerator<Diagnosis> {
  let refused: RefusedHost[] = [];
  const context: DoctorContext = {
    ...given,
    onRefused: (host) => void (refused = withRefused(refused, [host])),
  };
  const { config } = context;
  yield* await diagnoseFiles(config);
  yield* await diagnoseSafely("Git", GIT_FIX, async () => ok("Git", `Version ${await checkGit()}.`));
  const shared = createMemoryState();
  yield* await diagnoseStore(context, shared);
  yield* diagnoseWork(context, shared, options.quick ?? false);
  yield* diagnoseNetwork(config, refused);
  yield* await diagnoseChannels(context, options.ping ?? false);
}

/** A script that asked for JSON gets it, even when there is nothing else to check. */
async function loadOrReport(terminal: Terminal, options: DoctorOptions): Promise<Config> {
  try {
    return await configFor(terminal, options);
  } catch (error) {
    if (options.json && error instanceof SetupError) {
      const fix = `Correct ${resolve(terminal.cwd, options.config)}, or write it with \`countersign init\`.`;
      printJson(terminal, [failure("Config", error.message, fix)]);
    }
    throw error;
  }
}

function printJson({ stdout }: Terminal, checks: Diagnosis[]): void {
  stdout.write(`${JSON.stringify({ ok: !checks.some(hasFailed), checks }, null, 2)}\n`);
}
