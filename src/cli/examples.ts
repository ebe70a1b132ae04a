import type { Command } from "commander";
import { PLATFORMS } from "../platforms/registry.js";

/** For each command, what follows its name. */
const EXAMPLES: Record<string, string[]> = {
  init: [
    "",
    ...PLATFORMS.flatMap(({ init }) => init?.examples ?? []),
    "--add --config ../api/countersign.yaml",
  ],
  doctor: ["", "--quick --ping"],
  serve: ["", "--role web --host 0.0.0.0 --port 8080"],
  run: ['"Make totals include tax"', '--file task.md --agent codex --check "npm test"'],
  audit: ["my-branch --task task.md", "HEAD --task task.md --base main --json"],
  list: ["--state stuck", "--ignored"],
  show: ["acme/api#12", "ENG-12 --json"],
  logs: ["ENG-12 --follow"],
  status: ["ENG-12"],
  stats: ["--since 7d"],
  lessons: ["acme/api"],
  "lessons delete": ["ID"],
  retry: ["acme/api#12", 'ENG-12 "Round once, at the end"'],
  reply: ['ENG-12 "Use euros"'],
  include: ["acme/api#12", 'acme/api#12 "https://git.example.com/acme/api/issues/12#issuecomment-345"'],
  stop: ["acme/api#12"],
  pause: ["acme/api#12"],
  resume: ["acme/api#12", ""],
  approve: ["ENG-12", "ENG-12 always"],
  publish: ["acme/api#12"],
  merge: ["acme/api#12"],
  ack: ["ENG-12"],
  resend: ["acme/api#12"],
  plan: ["ENG-12"],
  workflow: ["ENG-12 bugfix"],
  step: ['ENG-12 skip research "The issue says enough"', "ENG-12 retry build"],
  split: ["ENG-12"],
  abandon: ["ENG-12"],
  close: ["LOCAL-12"],
  schedule: ["list", "run weekly-upgrades"],
  token: [""],
};
const FIRST_STEPS = ['run "Make totals include tax"', "init", "doctor", "serve"];

export function addExamples(program: Command): void {
  program.addHelpText("after", section("countersign", FIRST_STEPS));
  addToCommandsOf(program, []);
}

function addToCommandsOf(parent: Command, path: string[]): void {
  for (const command of parent.commands) {
    const name = [...path, command.name()].join(" ");
    const examples = EXAMPLES[name];
    if (examples) command.addHelpText("after", section(`countersign ${name}`, examples));
    addToCommandsOf(command, [name]);
  }
}

function section(command: string, examples: string[]): string {
  return ["\nExamples:", ...examples.map((rest) => `  ${command} ${rest}`.trimEnd())].join("\n");
}
