import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import type { ZodType } from "zod";
import { CommandFailed, SetupError } from "../common/errors.js";
import { type Verb, VERBS } from "../dispatch/model/events.js";
import { stateSchema } from "../dispatch/model/states.js";
import { VERB_HELP } from "../messages/comments/help.js";
import { SCHEDULE_ACTIONS, type ScheduleAction } from "../operator/schedules.js";
import { DEFAULT_DAYS, sinceSchema } from "../operator/stats.js";
import { commitSchema } from "../operator/views.js";
import { ROLES } from "../service/service.js";
import { audit, type AuditOptions } from "./commands/audit.js";
import {
  close,
  list,
  type ListOptions,
  runVerb,
  type SendOptions,
  show,
  token,
} from "./commands/dispatches.js";
import { logs, type LogsOptions } from "./commands/logs.js";
import { removeLesson, showLessons, showStats } from "./commands/reports.js";
import { actOnSchedule, showSchedules } from "./commands/schedules.js";
import { serve, type ServeOptions } from "./commands/serve.js";
import type { DoctorOptions } from "./doctor/index.js";
import { addExamples } from "./examples.js";
import { type InitOptions, withInitFlags } from "./init/options.js";
import { printable } from "./output/format.js";
import { withTicker } from "./output/ticker.js";
import { resume } from "./run/resume.js";
import { run, type RunOptions } from "./run/run.js";
import type { SandboxOptions } from "./sandbox.js";
import { type CommonOptions, DEFAULT_CONFIG, repeated, type Terminal } from "./terminal.js";

const ISSUE_HELP = "such as acme/api#12, ENG-12 or LOCAL-1";
const NO_SANDBOX_HELP = "run agents and checks with all your own rights";

/** The headings of `countersign --help`. */
const GROUPS = {
  everyday: "Everyday commands:",
  setup: "Setting up the service:",
  steering: "Steering a dispatch:",
  plans: "Plans and workflows:",
  other: "Other commands:",
};
type CommandGroup = keyof typeof GROUPS;

/** Null for a verb whose command is declared separately. */
const VERB_GROUPS: Record<Verb, CommandGroup | null> = {
  retry: "everyday",
  stop: "everyday",
  approve: "everyday",
  reply: "everyday",
  include: "steering",
  pause: "steering",
  publish: "steering",
  merge: "steering",
  ack: "steering",
  resend: "steering",
  status: "steering",
  plan: "plans",
  workflow: "plans",
  step: "plans",
  split: "plans",
  abandon: "plans",
  resume: null,
  help: null,
};

/** Returns the exit code: 0 for success, 1 if the command or its work failed, 2 for wrong usage or config. */
export async function runCli(args: string[], terminal: Terminal): Promise<number> {
  try {
    await createProgram(terminal).parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (!(error instanceof SetupError || error instanceof CommandFailed)) throw error;
    terminal.stderr.write(`${printable(error.message)}\n`);
    return error instanceof SetupError ? 2 : 1;
  }
}

/** Declares every command, and runs none. */
export function createProgram(terminal: Terminal): Command {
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
      .option("--config <file>", "the config file", DEFAULT_CONFIG);
  const printing = (name: string, description: string): Command =>
    command(name, description).option("--json", "print JSON");
  const onDispatches = (name: string, description: string): Command =>
    printing(name, description).option(
      "--local",
      "use the dispatches of `run` in this repository (the default without a config file)",
    );

  function addVerbs(group: CommandGroup): void {
    for (const verb of VERBS.filter((name) => VERB_GROUPS[name] === group)) {
      const acting = onDispatches(verb, VERB_HELP[verb])
        .argument("<issue>", ISSUE_HELP)
        .argument("[text...]")
        .action((issue: string, words: string[], options: SendOptions) =>
          runVerb(terminal, options, { verb, issue, text: words.join(" ") }),
        );
      if (verb === "approve" || verb === "publish" || verb === "merge")
        acting.option(
          "--commit <hash>",
          "the commit that you read; refuse if the work has moved past it",
          parsedBy(commitSchema),
        );
    }
  }

  program.commandsGroup(GROUPS.everyday);
  printing("run", "Do a task in the current repository, and leave an audited branch")
    .argument("[task...]", "what to do; or give --file, or pipe it in")
    .option("--file <file>", "read the task from a file")
    .option("--agent <agent>", "claude, codex, gemini, copilot, a name in the config, or a program's path")
    .option("--check <command>", "a check in place of those proposed; may be repeated", repeated)
    .option("-y, --yes", "accept the proposed checks")
    .option("--repo <name>", "whose setup and checks to run, if the config has several repos")
    .addOption(new Option("--workflow <name>", "follow this workflow").conflicts("plan"))
    .option("--plan", "have a planner write the steps")
    .option("--each-line", "do the task once for each distinct line of stdin")
    .option(
      "--per-hour <number>",
      "the most dispatches that --each-line starts in an hour",
      wholeNumber(1, 1000),
      10,
    )
    .option("--no-sandbox", NO_SANDBOX_HELP)
    .action((words: string[], options: RunOptions) =>
      withTicker(terminal, (ticking) => run(ticking, options, words.join(" "))),
    );

  onDispatches("list", "List dispatches, newest first")
    .addOption(new Option("--state <state>", "only those in this state").choices(stateSchema.options))
    .addOption(new Option("--ignored", "list the events that were ignored, and why").conflicts("state"))
    .option("--limit <number>", "how many to show", wholeNumber(1, 10_000), 50)
    .action((options: ListOptions) => list(terminal, options));

  onDispatches("show", "Show an issue's dispatch and its history")
    .argument("<issue>", ISSUE_HELP)
    .action((issue: string, options: CommonOptions) => show(terminal, options, issue));

  onDispatches("logs", "Show what the agents on an issue said and did")
    .argument("<issue>", ISSUE_HELP)
    .option("-f, --follow", "keep printing until the dispatch has ended")
    .action((issue: string, options: LogsOptions) =>
      withTicker(terminal, (ticking) => logs(ticking, options, issue)),
    );

  addVerbs("everyday");

  program.commandsGroup(GROUPS.setup);
  // These two are loaded on use, since a running service does not need them.
  withInitFlags(command("init", "Ask a few questions, and write a config and its secrets")).action(
    async (options: InitOptions) => (await import("./init/index.js")).init(terminal, options),
  );

  printing("doctor", "Check the config and everything that it names")
    .option("--ping", "send a test to each channel under `notify`")
    .option("--quick", "run no repo's checks, and send no agent a prompt")
    .action((options: DoctorOptions) =>
      withTicker(terminal, async (ticking) => (await import("./doctor/index.js")).doctor(ticking, options)),
    );

  command("serve", "Run the service")
    .addOption(new Option("--role <role>", "what this node runs").choices(ROLES).default("all"))
    .option("--host <address>", "overrides server.host")
    .option("--port <number>", "overrides server.port", wholeNumber(0, 65_535))
    .action((options: ServeOptions) => serve(terminal, options));

  printing("token", "Print the API's token").action((options: CommonOptions) => token(terminal, options));

  program.commandsGroup(GROUPS.steering);
  addVerbs("steering");

  onDispatches("resume", VERB_HELP.resume)
    .argument("[issue]", "by default, the newest unfinished `run` in this repository")
    .argument("[text...]")
    .option("--no-sandbox", NO_SANDBOX_HELP)
    .action((issue: string | undefined, _words: string[], options: CommonOptions & SandboxOptions) =>
      withTicker(terminal, (ticking) => resume(ticking, options, issue)),
    );

  onDispatches("close", "Close a local issue, which stops its work and frees the issues that it blocks")
    .argument("<issue>", "such as LOCAL-12")
    .action((issue: string, options: CommonOptions) => close(terminal, options, issue));

  program.commandsGroup(GROUPS.plans);
  addVerbs("plans");

  program.commandsGroup(GROUPS.other);
  printing("audit", "Audit a branch of the current repository, with no service or tracker")
    .argument("<ref>", "the branch or commit")
    .requiredOption("--task <file>", "required: what the change is meant to do; its first line is the title")
    .option("--base <ref>", "what to judge it against (default: the repo's base branch)")
    .option("--repo <name>", "whose setup and checks to run, if the config has several repos")
    .option("--no-sandbox", NO_SANDBOX_HELP)
    .action((ref: string, options: AuditOptions) =>
      withTicker(terminal, (ticking) => audit(ticking, options, ref)),
    );

  printing("stats", "Sum up the dispatches by repo and by agent")
    .option("--since <days>", "how far back, such as 7d", parsedBy(sinceSchema), DEFAULT_DAYS)
    .action((options: CommonOptions & { since: number }) => showStats(terminal, options));

  const lessons = printing("lessons", "List what audits have taught about each repo")
    .argument("[repo]", "only those of this repo")
    .action((repo: string | undefined, options: CommonOptions) => showLessons(terminal, options, repo));
  lessons
    .command("delete")
    .description("Delete a lesson")
    .argument("<id>", "as `countersign lessons` shows it")
    .action((id: string) => removeLesson(terminal, lessons.opts<CommonOptions>(), id));

  printing("schedule", "List the schedules, or run, disable or enable one")
    .addArgument(new Argument("<action>").choices(["list", ...SCHEDULE_ACTIONS]))
    .argument("[name]", "its key under `schedules`")
    .action(
      (action: ScheduleAction | "list", name: string | undefined, options: CommonOptions, self: Command) => {
        if (action === "list") return showSchedules(terminal, options);
        if (name === undefined) return self.error(`Name the schedule to ${action}.`);
        return actOnSchedule(terminal, options, name, action);
      },
    );

  program.helpCommand("help [command]", "Show a command's options and examples");
  addExamples(program);
  return program;
}

function parsedBy<Value>(schema: ZodType<Value>): (text: string) => Value {
  return (text) => {
    const { data, error } = schema.safeParse(text);
    if (error) throw new InvalidArgumentError(error.issues[0]?.message ?? "");
    return data;
  };
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
