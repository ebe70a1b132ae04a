import type { Command } from "commander";
import type { DoctorOptions } from "../doctor/index.js";
import { type InitOptions, withInitFlags } from "../init/options.js";
import type { Terminal } from "../terminal.js";

/** They are loaded on use, since a running service has no need of them. */
export function addSetupCommands(
  terminal: Terminal,
  command: (name: string, description: string) => Command,
): void {
  withInitFlags(command("init", "Ask a few questions, and write a config and its secrets")).action(
    async (options: InitOptions) => (await import("../init/index.js")).init(terminal, options),
  );

  command("doctor", "Check the config and everything that it names")
    .option("--json", "print JSON")
    .option("--ping", "send a test to each channel under `notify`")
    .option("--quick", "run no repo's checks, and send no agent a prompt")
    .action(async (options: DoctorOptions) => (await import("../doctor/index.js")).doctor(terminal, options));
}
