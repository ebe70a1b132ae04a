import { getEventListeners } from "node:events";
import { expect, it } from "vitest";
import { withOwnSignal } from "../../src/common/own-signal.js";

it("passes on an abort from before or during the work, and leaves no listener", async () => {
  const lasting = new AbortController();
  expect(await withOwnSignal(lasting.signal, async (signal) => signal.aborted)).toBe(false);
  const during = await withOwnSignal(lasting.signal, async (signal) => {
    lasting.abort("shutting down");
    return signal.reason;
  });
  expect(during).toBe("shutting down");
  expect(await withOwnSignal(lasting.signal, async (signal) => signal.reason)).toBe("shutting down");
  expect(getEventListeners(lasting.signal, "abort")).toEqual([]);
});
