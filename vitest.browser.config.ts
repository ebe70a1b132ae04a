import { defineConfig } from "vitest/config";

// Needs `chromium` on PATH, or a path to any Chrome in CHROMIUM.
export default defineConfig({
  ssr: { resolve: { conditions: ["node"] } },
  test: {
    include: ["test/**/*.browser.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    expect: { poll: { timeout: 30_000 } },
    testTimeout: 180_000,
    hookTimeout: 60_000,
  },
});
