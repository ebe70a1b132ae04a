import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Otherwise libraries load their slower builds for development, which users never run.
  ssr: { resolve: { conditions: ["node"] } },
  test: {
    include: ["test/**/*.test.ts"],
    // These have scripts of their own.
    exclude: ["test/**/*.{agents,browser,package,sandbox,slow,tools}.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    // Much of a story is spent waiting for processes, so a core can serve more than one.
    maxWorkers: Math.min(8, availableParallelism() + 1),
    // Nothing has module-level state, and loading the SDKs once for each file would cost a minute.
    isolate: false,
    // No test leaves loopback, and reading extra certificates triples the cost of starting Node.
    env: { NODE_EXTRA_CA_CERTS: "" },
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
