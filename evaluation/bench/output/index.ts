import { messageOf } from "../../../src/common/errors.js";
import { Closers } from "../../../src/service/closers.js";
import { MB } from "../report.js";
import type { Trial } from "../trial.js";
import { measureDispatch } from "./dispatch.js";

const MOST_BYTES = 250 * MB;
const KINDS = ["command", "claude"];
const NOISES = ["quiet", "garbage", "invalid-utf8", "one-line", "long-lines", "longest-lines", "short-lines"];

/** The service's peak memory while an agent prints the worst that it can. */
export async function benchOutput({ report }: Trial): Promise<void> {
  for (const kind of KINDS) {
    for (const noise of NOISES) {
      const miss = await measure(kind, noise).catch(messageOf);
      if (miss !== null) report.miss(`${kind}, ${noise}: ${miss}`);
    }
  }
}

async function measure(kind: string, noise: string): Promise<string | null> {
  const closers = new Closers();
  try {
    const { state, peakBytes, seconds } = await measureDispatch(kind, noise, closers);
    const peak = `${Math.round(peakBytes / MB)} MB`;
    console.log(
      `  ${kind.padEnd(8)} ${noise.padEnd(14)} ${peak.padStart(7)} ${seconds.toFixed(1).padStart(6)} s  ${state}`,
    );
    if (peakBytes > MOST_BYTES) return `the peak of ${peak} is over ${MOST_BYTES / MB} MB`;
    // Any other ending could mean that the agent was cut off before it had printed everything.
    return state === "done" ? null : `the dispatch ended ${state}`;
  } finally {
    await closers.close();
  }
}
