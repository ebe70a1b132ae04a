import { setTimeout as sleep } from "node:timers/promises";

const SHORTEST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 80;

/** Waits until `probe` neither throws nor returns something falsy. The longer it takes, the less often it asks. */
export async function until<Value>(what: string, probe: () => Value | Promise<Value>) {
  const deadline = performance.now() + Number(process.env.PATIENCE_MS ?? 40_000);
  for (let pause = SHORTEST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const lastTry = performance.now() > deadline;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      if (lastTry) throw error;
    }
    if (lastTry) throw new Error(`Still waiting for ${what}.`);
    await sleep(pause);
  }
}
