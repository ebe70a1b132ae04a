import { networkInterfaces } from "node:os";

/** Keeps these tests away from a developer's own CLI, key and network when vitest is started by hand. */
export function setup() {
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  const onlyLoopback = addresses.length > 0 && addresses.every(({ internal }) => internal);
  if (!onlyLoopback || process.env.ANTHROPIC_API_KEY !== "dummy-key") {
    throw new Error("These tests run real agent CLIs, and only in isolation. Use `npm run test:agents`.");
  }
}
