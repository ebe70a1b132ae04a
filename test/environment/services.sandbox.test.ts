import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { bubblewrapSandbox } from "../../src/sandbox/backends/bubblewrap.js";
import { noSandbox } from "../../src/sandbox/backends/off.js";
import { userSandbox } from "../../src/sandbox/backends/user.js";
import { commandLinesWith, read, scratch } from "../sandbox/runner-fixture.js";
import { workplace } from "../sandbox/workplace.js";
import { outputOf, repoWith } from "./services-fixture.js";

const FILES = {
  "greeting.txt": "hello",
  "server.cjs": `
const greeting = require("node:fs").readFileSync("greeting.txt");
require("node:http").createServer(({ url }, response) => {
  if (url !== "/crash") return response.end(greeting);
  console.error("out of stamps");
  process.exit(3);
}).listen(2525, "127.0.0.1");
`,
};
const GET = "curl -s 127.0.0.1:2525";
const MAIL = { run: "node server.cjs", ready: GET };
const ROOT_ONLY = process.getuid?.() === 0 ? [["a separate user", userSandbox, true] as const] : [];

test.each([
  ["bubblewrap", bubblewrapSandbox, false],
  ["bubblewrap on an open network", bubblewrapSandbox, true],
  ["no sandbox", noSandbox, true],
  ...ROOT_ONLY,
])("with %s, two checkouts at once each have their own Postgres", async (_name, sandbox, open) => {
  const { inCheckout } = await repoWith(sandbox);
  const settings = { services: { db: "postgres" }, setup: "psql -c 'create table t (n int)'" } as const;
  const count = `psql "$DATABASE_URL" -qAtc "insert into t values (1); select count(*), upper('é') from t"`;
  await inCheckout(
    settings,
    async (one) => {
      await one.setup();
      await inCheckout(
        settings,
        async (other) => {
          await other.setup();
          expect([await outputOf(other, count), await outputOf(one, count)]).toEqual(["1|É", "1|É"]);
        },
        { open },
      );
      const guess = await outputOf(one, "PGPASSWORD=guess psql -Atc 'select 1'");
      expect(guess).toMatch(open ? /password authentication failed/ : /^1$/);
    },
    { open },
  );
});

test("an offline check reaches the services, which hide the machine's ports of the same number", async () => {
  const { inCheckout } = await repoWith(bubblewrapSandbox, FILES);
  const both = `${GET}; node redis.cjs PING; echo "proxy=$HTTPS_PROXY"`;
  await inCheckout(
    { services: { mail: MAIL, cache: "redis" } },
    async (commands) => {
      expect(await commands.setup()).toBeNull();
      expect(await outputOf(commands, both)).toMatch(/hello\+PONG[^]*proxy=http/);
      expect(await outputOf(commands, both, { network: false })).toMatch(/hello\+PONG[^]*proxy=$/);
      // The probes that failed before the service was ready are not this check's.
      expect((await commands.check({ run: "false", cwd: "." })).networkTrouble).toBeUndefined();
    },
    { allow: ["127.0.0.1:2525"] },
  );
});

test.each([
  ["exits", "echo no stamps; exit 3", { kind: "exit", code: 3 }, /no stamps/],
  ["goes into the background", "echo started; sleep 60 &", { kind: "daemonized" }, /started/],
  ["is never ready", "echo warming; sleep 60", { kind: "deadline" }, /warming[^]*not ready after 3s/],
  ["writes to the checkout", "touch report.xml", { kind: "exit", code: 1 }, /Read-only file system/],
])("a service that %s fails with its log, and the setup does not run", async (_name, run, ending, log) => {
  const { inCheckout } = await repoWith(bubblewrapSandbox);
  const settings = { services: { mail: { run, ready: "false" } }, setup: "true" };
  const result = await inCheckout(settings, (commands) => commands.setup(), { deadlineMs: 3000 });
  expect(result).toMatchObject({ name: "service mail", ending, tail: expect.stringMatching(log) });
});

test("a check during which a service dies fails, even if it exits with 0", async () => {
  const { inCheckout } = await repoWith(bubblewrapSandbox, FILES);
  const result = await inCheckout({ services: { mail: MAIL } }, async (commands) => {
    await commands.setup();
    return commands.check({ run: `${GET}/crash; sleep 2`, cwd: "." });
  });
  expect(result.ending).toEqual({ kind: "lost-service", name: "mail", cause: "exited with code 3" });
  expect(result.tail).toContain("out of stamps");
});

test("after a cancellation, the teardown still has the services, and then nothing is left", async () => {
  const { inCheckout, root } = await repoWith(bubblewrapSandbox, FILES);
  const marker = randomUUID();
  const cancel = new AbortController();
  const services = { mail: { ...MAIL, run: `${MAIL.run} ${marker}` } };
  const using = inCheckout(
    { services, teardown: `${GET} > seen` },
    async (commands) => {
      await commands.setup();
      expect(commandLinesWith(marker)).not.toEqual([]);
      cancel.abort(new Error("cancelled"));
      await commands.check({ run: "sleep 60", cwd: "." });
    },
    { signal: cancel.signal },
  );
  await expect(using).rejects.toThrow("cancelled");
  const written = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith("/seen"),
  );
  expect(written.map((path) => read(join(root, path)))).toEqual(["hello"]);
  expect(commandLinesWith(marker)).toEqual([]);
  const descriptors = readdirSync("/proc/self/fd").map((name) => `/proc/self/fd/${name}`);
  expect(descriptors.filter((path) => existsSync(path) && readlinkSync(path).startsWith("net:"))).toEqual([]);
});

test("a node that is killed leaves no service running", async () => {
  const marker = randomUUID();
  const env = { MARKER: marker, TMPDIR: scratch() };
  const node = execa(
    process.execPath,
    ["--import", "tsx", join(import.meta.dirname, "doomed-node.fixture.ts")],
    {
      env,
      reject: false,
    },
  );
  onTestFinished(() => void node.kill("SIGKILL"));
  await once(node.stdout, "data");
  expect(commandLinesWith(marker)).not.toEqual([]);
  node.kill("SIGKILL");
  await expect.poll(() => commandLinesWith(marker), { timeout: 20_000 }).toEqual([]);
});

test("with setupEnv, the base's service runs beside the secret, and the change's beside the checks", async () => {
  const repo = await repoWith(bubblewrapSandbox, FILES);
  const work = await workplace(repo, repo.base);
  await work.sh("printf changed > greeting.txt");
  const setup = `echo "$(${GET}) \${#TOKEN}" >> seen`;
  const settings = { services: { mail: MAIL }, setup, setupEnv: { TOKEN: "twelve-chars" } };
  const seen = await repo.inCheckout(
    settings,
    (commands) => commands.setup().then(() => outputOf(commands, `cat seen; ${GET}`)),
    { commit: await work.save() },
  );
  expect(seen).toBe(`hello 12\nchanged ${"withheld".length}\nchanged`);
});
