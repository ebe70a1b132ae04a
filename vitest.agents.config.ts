import { defineConfig } from "vitest/config";

// Started by `npm run test:agents`, which provides the CLIs and the isolation.
export default defineConfig({
  test: {
    include: ["test/**/*.agents.test.ts"],
    globalSetup: ["test/agents/require-isolation.ts"],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
