import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 10 * 60_000;

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? NaN;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

/** The median of the ratios within each round, so that both sides of a ratio met the same machine. */
export function pairedRatio(ours: number[], theirs: number[]): number {
  return median(ours.map((value, round) => value / (theirs[round] ?? NaN)));
}

/** Takes one sample of each case in every round, each round starting one case later. Warm-up rounds are dropped. */
export async function interleave<Sample>(
  { warmUp, rounds }: { warmUp: number; rounds: number },
  cases: (() => Promise<Sample>)[],
): Promise<Sample[][]> {
  const series = cases.map((take) => ({ take, samples: new Array<Sample>() }));
  for (let round = 0; round < warmUp + rounds; round += 1) {
    const first = round % series.length;
    for (const { take, samples } of [...series.slice(first), ...series.slice(0, first)])
      samples.push(await take());
  }
  return series.map(({ samples }) => samples.slice(warmUp));
}

/** Times come from stamps that the service and the agents make, so the pause here adds nothing to them. */
export async function until(what: string, probe: () => Promise<boolean>, pauseMs = 50): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await probe())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(pauseMs);
  }
}
