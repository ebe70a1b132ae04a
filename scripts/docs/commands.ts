import { type Argument, type Command, Help, type Option } from "commander";
import { createProgram } from "../../src/cli/program.js";
import { code, page, table } from "./markdown.js";

const help = new Help();

export function commandsPage(): string {
  const { stdout, stderr } = process;
  const program = createProgram({ cwd: ".", environment: {}, stdout, stderr });
  return page("Commands", "src/cli/", [
    "The exit code is 0 for success, 1 if the thing asked about failed, and 2 for wrong usage or a broken config. " +
      "`countersign COMMAND --help` adds examples, and [Command line](command-line.md) has further details.",
    ...program.commands.flatMap((command) => sectionsOf(command, command.name())),
  ]);
}

function sectionsOf(command: Command, name: string): string[] {
  const rows = [
    ...command.registeredArguments
      .map((argument) => row(argument.name(), argument, help.argumentDescription(argument)))
      .filter(([, meaning]) => meaning),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => row(option.flags, option, help.optionDescription(option))),
  ];
  return [
    `## ${code(name)}`,
    `${command.description().replace(/\.$/, "")}.`,
    ["```text", `countersign ${name} ${command.usage()}`, "```"].join("\n"),
    ...(rows.length > 0 ? [table(["Argument or flag", "Meaning"], rows)] : []),
    ...command.commands.flatMap((child) => sectionsOf(child, `${name} ${child.name()}`)),
  ];
}

function row(term: string, parameter: Argument | Option, meaning: string): string[] {
  return [code(term), "mandatory" in parameter && parameter.mandatory ? `${meaning} (required)` : meaning];
}
