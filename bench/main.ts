import { buildIfStale } from "../scripts/prepare.js";
import { benchOutput } from "./output/index.js";
import { describeMachine } from "./report.js";

/** Each prints its figures, and returns the ways in which they miss their targets. */
const BENCHMARKS = new Map<string, () => Promise<string[]>>([["output", benchOutput]]);

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !BENCHMARKS.has(name));
if (unknown !== undefined) {
  console.error(
    `There is no benchmark named "${unknown}". Choose from: ${[...BENCHMARKS.keys()].join(", ")}.`,
  );
  process.exit(2);
}

await buildIfStale();
console.log(describeMachine());
for (const [name, run] of BENCHMARKS) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  console.log(`\n${name}`);
  for (const miss of await run()) {
    console.error(`FAILED ${name}: ${miss}`);
    process.exitCode = 1;
  }
}
