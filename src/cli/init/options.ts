import { type Command, Option } from "commander";
import { type CommonOptions, repeated } from "../terminal.js";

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
  github?: "app" | "token" | "none";
  githubApi?: string;
  workflows?: boolean;
  assignee?: string;
  headless?: boolean;
  linear?: "app" | "key" | "none";
  linearTeam?: string;
  linearApi?: string;
  sandbox?: "auto" | "bubblewrap" | "off";
  port?: string;
  force?: boolean;
}

const SECRETS = `
Secrets are never flags. Each comes from the environment or the .env, or is asked for without an echo.`;

export function withInitFlags(command: Command): Command {
  const choice = (flags: string, description: string, choices: string[]): Option =>
    new Option(flags, description).choices(choices);
  return command
    .option("--add", "add this repo to an existing config")
    .option("--repo <owner/name>", "the repo (default: from the git remote)")
    .option("--url <url>", "where to clone it from, with --github none (default: the git remote)")
    .option("--install <command>", "what installs its dependencies, or none (default: detected)")
    .option("--setup <command>", "what prepares each checkout, or none (default: detected)")
    .option("--check <command>", "a check in place of those detected; may be repeated", repeated)
    .option("--worker <agent>", "claude, codex, gemini, copilot or a program's path (default: detected)")
    .option(
      "--auditor <agent>",
      "the same choices as --worker (default: another agent that has a key, or the worker)",
    )
    .option("--public-url <url>", "where webhooks can reach the service, or none for the sweep alone")
    .addOption(choice("--github <way>", "how to sign in to GitHub", ["app", "token", "none"]))
    .option("--github-api <url>", "for Enterprise Server, https://HOST/api/v3")
    .option("--workflows", "let the App change GitHub Actions workflows")
    .option("--no-workflows", "do not let the App change them")
    .option("--assignee <login>", "the account whose assignment dispatches, since an App cannot be assigned")
    .option("--headless", "create the App with a browser on another machine")
    .addOption(choice("--linear <way>", "how to sign in to Linear (default: none)", ["app", "key", "none"]))
    .option("--linear-team <key>", "the team whose issues belong to the repo")
    .option("--linear-api <url>", "in place of Linear's own GraphQL endpoint")
    .addOption(
      choice("--sandbox <kind>", "what confines agents (default: auto)", ["auto", "bubblewrap", "off"]),
    )
    .option("--port <number>", "the port that the service will listen on (default: 4180)")
    .option("--force", "replace the config and add to the .env without asking")
    .addHelpText("after", SECRETS);
}
