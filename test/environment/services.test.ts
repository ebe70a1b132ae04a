import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { noSandbox } from "../../src/sandbox/backends/off.js";
import { checkNetworks } from "../../src/sandbox/sandbox.js";
import { put, scratch } from "../sandbox/runner-fixture.js";
import { outputOf, repoWith } from "./services-fixture.js";

test("on the machine's network, each checkout gets its own Redis, which needs its password", async () => {
  const { inCheckout } = await repoWith(noSandbox);
  const settings = { services: { cache: "redis" }, setup: "node redis.cjs 'INCRBY n 41'" } as const;
  await inCheckout(settings, async (one) => {
    await one.setup();
    await inCheckout(settings, async (other) => {
      await other.setup();
      expect(await outputOf(other, "node redis.cjs 'INCR n'")).toContain(":42");
    });
    expect(await outputOf(one, "node redis.cjs 'INCR n'")).toContain(":42");
    const stranger = "REDIS_URL=redis://${REDIS_URL#*@} node redis.cjs 'INCR n'";
    expect(await outputOf(one, stranger)).toContain("NOAUTH");
  });
});

test("the first of two presets gets the usual variables, and the repo's env wins", async () => {
  const { inCheckout } = await repoWith(noSandbox);
  const services = { cache: "redis", "job-queue": "redis" } as const;
  const print = "echo $REDIS_URL $COUNTERSIGN_SERVICE_CACHE_URL $COUNTERSIGN_SERVICE_JOB_QUEUE_URL";
  const urlsWith = (env: Record<string, string>) =>
    inCheckout({ services, env }, async (commands) => {
      await commands.setup();
      return (await outputOf(commands, print)).split(" ");
    });
  const [usual, first, second] = await urlsWith({});
  expect(usual).toBe(first);
  expect(second).toMatch(/^redis:/);
  expect(second).not.toBe(first);
  expect((await urlsWith({ REDIS_URL: "own" }))[0]).toBe("own");
});

test("a setup that is tried again finds nothing that its last try stored", async () => {
  const { inCheckout } = await repoWith(noSandbox);
  const setup = "node redis.cjs 'INCR n'; test -e tried || { touch tried; exit 1; }";
  const result = await inCheckout({ services: { cache: "redis" }, setup }, (commands) => commands.setup());
  expect(result).toMatchObject({ name: "setup", ending: { code: 0 }, tail: expect.stringContaining(":1") });
});

test("a preset that cannot start is the machine's fault, and its output is shown", async () => {
  const { inCheckout } = await repoWith(noSandbox);
  const bin = scratch();
  put(join(bin, "valkey-server"), '#!/bin/sh\necho "Valkey v=8.0.0 has no memory"; test "$1" != -\n', 0o755);
  vi.stubEnv("PATH", `${bin}${delimiter}${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const failure = {
    fault: "infrastructure",
    detail: "The service cache exited with code 1.",
    output: expect.stringContaining("has no memory"),
  };
  const starting = inCheckout({ services: { cache: "redis" } }, (commands) => commands.setup());
  await expect(starting).rejects.toMatchObject({ failure });
});

const CUSTOM = { services: { mail: { run: "mail", ready: "true" } }, checks: {} };
const OFFLINE = { services: { db: "postgres" }, checks: { test: { network: false } } };

test.each([
  ["off", {}, CUSTOM, /services\.mail would listen on this machine's network.*Use bubblewrap/],
  ["user", "open", CUSTOM, /services\.mail would listen/],
  ["bubblewrap", "open", CUSTOM, /services\.mail would listen.*Replace `network: open`/],
  ["bubblewrap", "open", OFFLINE, /checks\.test has `network: false`, so it could not reach services/],
  ["wrapper", "open", OFFLINE, /could not reach services/],
])("the %s sandbox with the network %j refuses services that cannot work", (name, network, repo, message) => {
  const config = { network, repos: { shop: repo } };
  expect(() => checkNetworks({ name }, config)).toThrow(message);
  expect(() => checkNetworks({ name: "bubblewrap" }, { ...config, network: {} })).not.toThrow();
});
