import { existsSync } from "node:fs";
import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { formatDuration } from "../../src/common/units.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { Closers } from "../../src/service/closers.js";
import { type Breakage, BREAKAGES, buildService } from "./build.js";
import { mergePlanFor } from "./merges/plan.js";
import { planFor } from "./plan.js";
import { type Result, runPlan } from "./run.js";

const PROBLEMS_SHOWN = 10;

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Write a whole number, 1 or more.");
  return Number(text);
}

function print({ checks, faults }: Result): void {
  console.log(`\n  ${"Check".padEnd(36)}Checked  Wrong`);
  for (const { name, checked, problems } of checks)
    console.log(`  ${name.padEnd(36)}${String(checked).padStart(7)}${String(problems.length).padStart(7)}`);
  console.log(
    `\n  Faults: ${[...faults]
      .map(([name, times]) => `${name} ${times}`)
      .toSorted()
      .join(", ")}\n`,
  );
  for (const { name, problems } of checks)
    for (const problem of problems.slice(0, PROBLEMS_SHOWN)) console.log(`  ${name}: ${problem}`);
}

const command = new Command("npm run chaos --")
  .description(
    "Runs dispatches and merges on three nodes while things go wrong, and checks that nothing is lost or doubled.",
  )
  .option("--seed <number...>", "default: 1 to 5", (text, earlier?: number[]) => [
    ...(earlier ?? []),
    wholeNumber(text),
  ])
  .option("--dispatches <number>", "for each seed", wholeNumber, 200)
  .addOption(
    new Option("--break <part>", "break a copy of the build, so that the run fails").choices(
      Object.keys(BREAKAGES),
    ),
  )
  .option("--plan", "print the plan and run nothing")
  .parse();
const options = command.opts<{ seed?: number[]; dispatches: number; break?: Breakage; plan?: true }>();
const plans = (options.seed ?? [1, 2, 3, 4, 5]).map((seed) => ({
  seed,
  plan: planFor(seed, options.dispatches),
  // The two numbers in between go to the stories that cross the restore.
  merges: mergePlanFor(seed, options.dispatches, options.dispatches + 3),
}));

async function runAll(): Promise<void> {
  if (!existsSync("/proc/self/cwd"))
    command.error("The chaos run looks for processes in /proc. Run it on Linux.");
  const root = await realpath(await mkdtemp(join(tmpdir(), "cs-chaos-")));
  const program = await buildService(join(root, "build"), options.break);
  for (const { seed, plan, merges } of plans) {
    const dir = join(root, `seed-${seed}`);
    console.log(
      `Seed ${seed}: ${plan.length} dispatches and ${merges.flatMap(({ numbers }) => numbers).length} more for the merge queue${options.break ? `, with the ${options.break} broken` : ""}`,
    );
    const start = performance.now();
    const closers = new Closers();
    const interrupt = (): void => void closers.close().finally(() => process.exit(1));
    process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
    const result = await runPlan({ seed, plan, merges, dir, program }, closers).finally(() =>
      closers.close(),
    );
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);

    print(result);
    const failed = result.checks.some(({ problems }) => problems.length > 0);
    const took = formatDuration(performance.now() - start);
    console.log(
      failed
        ? `Seed ${seed} FAILED in ${took}. The logs are in ${dir}.\n`
        : `Seed ${seed} passed in ${took}.\n`,
    );
    if (failed) process.exitCode = 1;
  }
  if (!process.exitCode) await removeTree(root);
}

if (options.plan) for (const plan of plans) console.log(JSON.stringify(plan));
else await runAll();
