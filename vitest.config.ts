import { availableParallelism } from "node:os";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

type Options = NonNullable<TestProjectInlineConfiguration["test"]>;

const FETCH_REDIS = "test/support/global-setup.ts";

const IN_PROCESS: Options = {
  globalSetup: [FETCH_REDIS],
  // Much of a story is spent waiting for processes, so a core can serve more than one.
  maxWorkers: Math.min(8, availableParallelism() + 1),
  // Nothing has module-level state, and loading the SDKs once for each file would cost a minute.
  isolate: false,
  // No test leaves loopback, and reading extra certificates triples the cost of starting Node.
  env: { NODE_EXTRA_CA_CERTS: "" },
};

/** A file named `*.NAME.test.ts` belongs to that suite, which `npm run test:NAME` runs. CONTRIBUTING.md says what each needs. */
const SUITES: Record<string, Options> = {
  slow: IN_PROCESS,
  platforms: {
    ...IN_PROCESS,
    globalSetup: [FETCH_REDIS, "test/support/gitea-setup.ts"],
    testTimeout: 240_000,
  },
  sandbox: { testTimeout: 60_000 },
  tools: { globalSetup: ["test/sandbox/network/tools/global-setup.ts"] },
  browser: { globalSetup: [FETCH_REDIS], expect: { poll: { timeout: 30_000 } }, testTimeout: 180_000 },
  package: { globalSetup: [FETCH_REDIS], testTimeout: 600_000, hookTimeout: 120_000 },
  // scripts/test-agents.ts provides one CLI at a time, and the isolation.
  agents: {
    include: [`test/**/${process.env.COUNTERSIGN_TEST_AGENT ?? ""}*.agents.test.ts`],
    globalSetup: ["test/agents/require-isolation.ts"],
  },
};

function project(name: string, options: Options): TestProjectInlineConfiguration {
  return {
    // Otherwise libraries load their slower builds for development, which users never run.
    ssr: { resolve: { conditions: ["node"] } },
    test: {
      name,
      include: [`test/**/*.${name}.test.ts`],
      testTimeout: 120_000,
      hookTimeout: 60_000,
      ...options,
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      project("quick", {
        ...IN_PROCESS,
        include: ["test/**/*.test.ts"],
        exclude: [`test/**/*.{${Object.keys(SUITES).join(",")}}.test.ts`],
      }),
      ...Object.entries(SUITES).map(([name, options]) => project(name, options)),
    ],
  },
});
