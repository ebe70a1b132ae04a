import { availableParallelism, cpus, loadavg, totalmem } from "node:os";

export const MB = 1_000_000;

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, Node ${process.versions.node}, ${describeLoad()}`;
}

export function describeLoad(): string {
  return `load ${loadavg()[0]?.toFixed(1)}`;
}

/** Prints figures, and keeps those that miss their targets. */
export class Report {
  readonly misses: string[] = [];

  figure(name: string, value: number, unit = ""): void {
    console.log(lineOf(name, value, unit));
  }

  atMost(limit: number, name: string, value: number, unit = ""): void {
    this.judge(value <= limit, `at most ${limit}`, name, value, unit);
  }

  atLeast(limit: number, name: string, value: number, unit = ""): void {
    this.judge(value >= limit, `at least ${limit}`, name, value, unit);
  }

  miss(problem: string): void {
    console.log(`  MISSED: ${problem}`);
    this.misses.push(problem);
  }

  private judge(met: boolean, target: string, name: string, value: number, unit: string): void {
    console.log(`${lineOf(name, value, unit.padEnd(6))} ${met ? "ok" : "MISSED"}: ${target}`);
    if (!met) this.misses.push(`${name} is ${rounded(value)}, and should be ${target}`);
  }
}

function lineOf(name: string, value: number, unit: string): string {
  return `  ${name.padEnd(58)} ${rounded(value).padStart(8)} ${unit}`;
}

function rounded(value: number): string {
  return value.toLocaleString(
    "en",
    value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}
