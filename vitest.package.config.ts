import { defineConfig } from "vitest/config";

// Needs npm and its registry, or a cache that has the dependencies.
export default defineConfig({
  ssr: { resolve: { conditions: ["node"] } },
  test: {
    include: ["test/**/*.package.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    testTimeout: 600_000,
    hookTimeout: 120_000,
  },
});
