import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.tools.test.ts"],
    globalSetup: ["test/sandbox/network/tools/global-setup.ts"],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
