import { vi } from "vitest";

/** Waits until `probe` neither throws nor returns something falsy. */
export function until<Value>(what: string, probe: () => Value | Promise<Value>) {
  return vi.waitFor(
    async () => {
      const value = await probe();
      if (!value) throw new Error(`Still waiting for ${what}.`);
      return value;
    },
    { timeout: Number(process.env.PATIENCE_MS ?? 40_000), interval: 20 },
  );
}
