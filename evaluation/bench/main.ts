import { Command, InvalidArgumentError } from "commander";
import { buildIfStale } from "../../scripts/prepare.js";
import { messageOf } from "../../src/common/errors.js";
import { Closers } from "../../src/service/closers.js";
import { benchAudit } from "./audit/index.js";
import { benchChanges } from "./changes/index.js";
import { benchCrowd } from "./crowd.js";
import { benchDispatch } from "./dispatch/index.js";
import { benchIdle } from "./idle.js";
import { benchIntake } from "./intake/index.js";
import { benchLarge } from "./large/index.js";
import { benchMerge } from "./merge.js";
import { benchOutput } from "./output/index.js";
import { describeLoad, describeMachine, Report } from "./report.js";
import { benchRequests } from "./requests.js";
import { benchScale } from "./scale/index.js";
import { benchSealing } from "./sealing/index.js";
import { benchSoak } from "./soak.js";
import type { Trial } from "./trial.js";

const BENCHMARKS = new Map<string, (trial: Trial) => Promise<void>>([
  ["intake", benchIntake],
  ["dispatch", benchDispatch],
  ["audit", benchAudit],
  ["merge", benchMerge],
  ["large", benchLarge],
  ["requests", benchRequests],
  ["crowd", benchCrowd],
  ["scale", benchScale],
  ["idle", benchIdle],
  ["soak", benchSoak],
  ["output", benchOutput],
  ["changes", benchChanges],
  ["sealing", benchSealing],
]);
const NAMES = [...BENCHMARKS.keys()].join(", ");

function share(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number above 0, and at most 1.");
}

const program = new Command("npm run bench --")
  .description("Measures the built service, and fails if a target is missed. Needs Linux.")
  .argument("[names...]", `${NAMES} (default: all)`)
  .option("--size <share>", "shrink every count and duration, for a quick look", share, 1)
  .option("--agent-share <share>", "how much of the soak goes through git and agents", share, 0.01)
  .option("--profile <folder>", "write a CPU profile of each node there")
  .parse();
const { size, agentShare, profile } = program.opts<{ size: number; agentShare: number; profile?: string }>();
const asked = program.args;
const unknown = asked.find((name) => !BENCHMARKS.has(name));
if (unknown !== undefined)
  program.error(`There is no benchmark named "${unknown}". Choose from: ${NAMES}.`, { exitCode: 2 });

await buildIfStale();
console.log(describeMachine());
if (size < 1) console.log(`At ${size} of the full size, so these figures are only a hint.`);
for (const [name, run] of BENCHMARKS) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  console.log(`\n${name}`);
  const [report, closers] = [new Report(), new Closers()];
  const sized = (full: number): number => Math.ceil(full * size);
  await run({ report, closers, sized, agentShare, profile })
    .catch((error: unknown) => report.miss(messageOf(error)))
    .finally(() => closers.close());
  console.log(`  ${describeLoad()}`);
  for (const miss of report.misses) {
    console.error(`FAILED ${name}: ${miss}`);
    process.exitCode = 1;
  }
}
