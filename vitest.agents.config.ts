import { defineConfig } from "vitest/config";

// Started by `npm run test:agents`, which provides one CLI at a time, and the isolation.
export default defineConfig({
  test: {
    include: [`test/**/${process.env.COUNTERSIGN_TEST_AGENT ?? ""}*.agents.test.ts`],
    globalSetup: ["test/agents/require-isolation.ts"],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
