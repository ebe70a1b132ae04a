import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { VERBS } from "../../src/dispatch/model/events.js";

test("the help lists every command once, in groups, with the everyday ones first", () => {
  const stream = { write: () => true };
  const program = createProgram({ cwd: "/", environment: {}, stdout: stream, stderr: stream });
  const groups = program
    .helpInformation()
    .split("\n\n")
    .slice(3)
    .map((section) => ({
      heading: section.split("\n")[0],
      names: [...section.matchAll(/^ {2}([a-z]+)/gm)].map(([, name]) => name!),
    }));

  expect(groups.map(({ heading }) => heading)).toEqual([
    "Everyday commands:",
    "Setting up the service:",
    "Steering a dispatch:",
    "Plans and workflows:",
    "Other commands:",
  ]);
  expect(groups[0]!.names).toEqual(["run", "list", "show", "logs", "retry", "stop", "approve", "reply"]);
  const listed = groups.flatMap(({ names }) => names);
  expect(listed).toEqual([...program.commands.map((command) => command.name()), "help"]);
  expect(listed).toEqual(expect.arrayContaining([...VERBS]));
});
