import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { SetupError } from "../common/errors.js";
import { VERBS } from "../dispatch/events.js";
import { stateSchema } from "../dispatch/states.js";
import { VERB_HELP } from "../messages/help.js";
import { ROLES } from "../service/service.js";
import { audit, type AuditOptions } from "./audit.js";
import { act, list, type ListOptions, show, token } from "./dispatches.js";
import { logs, type LogsOptions } from "./logs.js";
import { serve, type ServeOptions } from "./serve.js";
import { CommandFailed, type CommonOptions, type Terminal } from "./terminal.js";

const ISSUE_HELP = "such as acme/api#12 or ENG-12";

/** Returns the exit code: 0 for success, 1 if the thing asked about failed, 2 for wrong usage or config. */
export async function runCli(args: string[], terminal: Terminal): Promise<number> {
  try {
    await createProgram(terminal).parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (!(error instanceof SetupError || error instanceof CommandFailed)) throw error;
    terminal.stderr.write(`${error.message}\n`);
    return error instanceof SetupError ? 2 : 1;
  }
}

function createProgram(terminal: Terminal): Command {
  const program = new Command("countersign")
    .description("Assign an issue to the bot. Get an audited pull request, or a ping that says why not.")
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
    });
  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option("--config <file>", "the config file", "countersign.yaml");
  const printing = (name: string, description: string): Command =>
    command(name, description).option("--json", "print JSON");

  command("serve", "Run the service")
    .addOption(new Option("--role <role>", "the part that this node plays").choices(ROLES).default("all"))
    .option("--host <address>", "in place of server.host")
    .option("--port <number>", "in place of server.port", wholeNumber(0, 65_535))
    .action((options: ServeOptions) => serve(terminal, options));

  printing("list", "List dispatches, newest first")
    .addOption(new Option("--state <state>", "only those in this state").choices(stateSchema.options))
    .addOption(new Option("--ignored", "list the events that were ignored, and why").conflicts("state"))
    .option("--limit <number>", "how many to show", wholeNumber(1, 10_000), 50)
    .action((options: ListOptions) => list(terminal, options));

  printing("show", "Show an issue's dispatch and its history")
    .argument("<issue>", ISSUE_HELP)
    .action((issue: string, options: CommonOptions) => show(terminal, options, issue));

  printing("logs", "Show what the agents on an issue said and did")
    .argument("<issue>", ISSUE_HELP)
    .option("-f, --follow", "go on until the dispatch has ended")
    .action((issue: string, options: LogsOptions) => logs(terminal, options, issue));

  // The command line has a `help` of its own.
  for (const verb of VERBS.filter((name) => name !== "help")) {
    printing(verb, VERB_HELP[verb])
      .argument("<issue>", ISSUE_HELP)
      .argument("[text...]")
      .action((issue: string, words: string[], options: CommonOptions) =>
        act(terminal, options, { verb, issue, text: words.join(" ") }),
      );
  }

  printing("audit", "Audit a branch of the current repository, with no service or tracker")
    .argument("<ref>", "the branch or commit")
    .requiredOption("--task <file>", "what the change is meant to do; its first line is the title")
    .option("--base <ref>", "what to judge it against (default: the repo's base branch)")
    .option("--repo <name>", "whose setup and checks to run, if the config has several repos")
    .action((ref: string, options: AuditOptions) => audit(terminal, options, ref));

  printing("token", "Print the API's token").action((options: CommonOptions) => token(terminal, options));
  return program;
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
