import { setFlagsFromString } from "node:v8";
import { LiveConfig } from "../../config/live.js";
import type { Config } from "../../config/schema/settings.js";
import { createLog } from "../../service/log.js";
import { type ServiceOptions, startService } from "../../service/service.js";
import { type CommonOptions, configFor, type Terminal } from "../terminal.js";

export interface ServeOptions extends CommonOptions {
  role: ServiceOptions["role"];
  host?: string;
  port?: number;
}

/** After this the process just ends, and other nodes take its runs over as they would after a crash. */
const SHUTDOWN_MS = 20_000;

export async function serve(terminal: Terminal, options: ServeOptions): Promise<void> {
  // V8 lets the heap grow to four times the live data before collecting, and agent output soon fills that.
  if (options.role !== "web") setFlagsFromString("--heap-growing-percent=20");
  const { environment, stdout } = terminal;
  async function reload(): Promise<Config> {
    const loaded = await configFor(terminal, options);
    const { host = loaded.server.host, port = loaded.server.port } = options;
    return { ...loaded, server: { ...loaded.server, host, port } };
  }
  const config = new LiveConfig(await reload());
  const log = createLog(config, environment.LOG_LEVEL || "info", stdout);

  // The handlers are never removed, since a signal to the process group can arrive more than once.
  const signalled = new Promise<string>((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const service = await startService(config, { role: options.role, environment, log, reload });
  log.info({ signal: await signalled }, "shutting down");
  setTimeout(() => {
    log.error("could not shut down cleanly in time");
    process.exit(1);
  }, SHUTDOWN_MS).unref();
  await service.stop();
}
