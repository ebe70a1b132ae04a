import { type Command, Option } from "commander";
import { PLATFORMS } from "../../platforms/registry.js";
import { type CommonOptions, repeated } from "../terminal.js";

/** The platforms' own flags are parsed into the same object. */
export interface InitOptions extends CommonOptions {
  add?: boolean;
  repo?: string;
  url?: string;
  install?: string;
  setup?: string;
  check?: string[];
  worker?: string;
  auditor?: string;
  publicUrl?: string;
  sandbox?: "auto" | "bubblewrap" | "off";
  port?: string;
  force?: boolean;
}

const SECRETS = `
Secrets are never flags. Each comes from the environment or the .env, or is asked for without an echo.`;

export function withInitFlags(command: Command): Command {
  const choice = (flags: string, description: string, choices: string[]): Option =>
    new Option(flags, description).choices(choices);
  command
    .option("--add", "add this repo to an existing config")
    .option("--repo <owner/name>", "the repo (default: from the git remote)")
    .option("--url <url>", "where to clone it from, without a code host (default: the git remote)")
    .option("--install <command>", "what installs its dependencies, or none (default: detected)")
    .option("--setup <command>", "what prepares each checkout, or none (default: detected)")
    .option("--check <command>", "a check in place of those detected; may be repeated", repeated)
    .option("--worker <agent>", "claude, codex, gemini, copilot or a program's path (default: detected)")
    .option(
      "--auditor <agent>",
      "the same choices as --worker (default: another agent that has a key, or the worker)",
    )
    .option("--public-url <url>", "where webhooks can reach the service, or none for the sweep alone");
  for (const { flags, description, choices } of PLATFORMS.flatMap(({ init }) => init?.flags ?? []))
    command.addOption(choices ? choice(flags, description, choices) : new Option(flags, description));
  return command
    .addOption(
      choice("--sandbox <kind>", "what confines agents (default: auto)", ["auto", "bubblewrap", "off"]),
    )
    .option("--port <number>", "the port that the service will listen on (default: 4180)")
    .option("--force", "replace the config and add to the .env without asking")
    .addHelpText("after", SECRETS);
}
