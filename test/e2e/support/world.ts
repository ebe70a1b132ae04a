import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { runCli } from "../../../src/cli/program.js";
import { LiveConfig } from "../../../src/config/live.js";
import type { DispatchDetail } from "../../../src/operator/views.js";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";
import { Closers } from "../../../src/service/closers.js";
import { loadConfig } from "../../../src/service/config.js";
import { createLog } from "../../../src/service/log.js";
import { type ServiceOptions, startService } from "../../../src/service/service.js";
import { startSlack } from "../../stand-ins/chat/index.js";
import { createRemote, type Files } from "../../stand-ins/git-remote.js";
import { type GitHubOptions, startGitHub } from "../../stand-ins/github/index.js";
import { type LinearOptions, startLinear } from "../../stand-ins/linear/index.js";
import { startTestRedis } from "../../support/redis.js";
import { startPuppets } from "./puppets.js";
import { type ReadableIssue, Thread } from "./thread.js";
import { until } from "./until.js";

export const TRACKERS = ["github", "linear"] as const;
const TOKEN = "the-api-token-of-this-test";
export const ISSUE = { title: "Greet people warmly", body: "The greeting should be friendly." };
/** A change that the repo's check accepts. */
export const GOOD_WORK = { files: { "greeting.txt": "hello, friend\n" }, say: "I warmed up the greeting." };

export interface WorldOptions {
  tracker?: (typeof TRACKERS)[number];
  github?: Omit<GitHubOptions, "repos">;
  linear?: LinearOptions;
  files?: Files;
  /** Laid over the settings of the repo `acme/api`. */
  repo?: object;
  limits?: object;
  /** Laid over the whole config. */
  config?: object;
  /** The test starts the nodes itself. */
  idle?: boolean;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/** The real service on a real Redis and git remote, with stand-ins for the far side and agents that the test steers. */
export async function startWorld(options: WorldOptions = {}) {
  const closers = new Closers();
  onTestFinished(() => closers.close());
  const dir = await mkdtemp(join(tmpdir(), "cs-e2e-"));
  closers.add(() => removeTree(dir));
  const remote = await createRemote(join(dir, "remote.git"), { "greeting.txt": "hello\n", ...options.files });
  const [redis, github, linear, slack, puppets] = await Promise.all([
    startTestRedis(),
    startGitHub({ repos: { "acme/api": remote.path, "acme/web": remote.path }, ...options.github }),
    startLinear(options.linear),
    startSlack(),
    startPuppets(),
  ]);
  for (const part of [redis, github, linear, slack, puppets]) closers.add(() => part.stop());

  const settings = {
    server: { port: 0, token: TOKEN },
    redis: redis.url,
    github: github.config,
    linear: linear.config,
    repos: {
      "acme/api": {
        linear: { teams: ["ENG"] },
        checks: { test: "grep hello greeting.txt" },
        ...options.repo,
      },
    },
    agents: { puppet: { kind: "command", command: puppets.command } },
    limits: { retryDelay: "20ms", debounce: "0ms", evidence: "0s", ...options.limits },
    sandbox: "off",
    network: { allow: [`127.0.0.1:${puppets.command.at(-1)}`] },
    notify: [{ kind: "slack", url: slack.url }],
    ...options.config,
  };
  const configFile = join(dir, "countersign.yaml");
  const environment = { PATH: process.env.PATH };
  const configure = (changes: object = {}) =>
    writeFile(configFile, stringify({ ...settings, ...changes }), { mode: 0o600 });
  await configure();

  const logs: string[] = [];
  const threads: Thread[] = [];
  const store = redis.client();
  // No story cuts the machine's power.
  await store.config("SET", "appendfsync", "no");
  let url = "";

  function deliverTo(serviceUrl: string) {
    url = serviceUrl;
    github.deliverTo(url);
    linear.deliverTo(url);
  }

  async function start(role: ServiceOptions["role"] = "all", { reloading = false, dataDir = "" } = {}) {
    const load = () =>
      loadConfig(configFile, environment, { amend: (data) => ({ ...data, ...(dataDir && { dataDir }) }) });
    const config = new LiveConfig(await load());
    const log = createLog(config, "info", { write: (line) => void logs.push(line) });
    const service = await startService(config, {
      role,
      environment,
      log,
      reload: reloading ? load : undefined,
    });
    closers.add(() => service.stop());
    if (role !== "worker") deliverTo(service.url);
    return service;
  }

  async function api(path: string, body?: object) {
    const headers = { authorization: `Bearer ${TOKEN}`, ...(body && { "content-type": "application/json" }) };
    const response = await fetch(`${url}/api/v1${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    return { status: response.status, body: JSON.parse(await response.text()) };
  }

  function follow<Issue extends ReadableIssue>(issue: Issue) {
    const thread = new Thread(issue, async (): Promise<DispatchDetail | undefined> => {
      const [found] = (await api(`/dispatches?issue=${encodeURIComponent(issue.identifier)}`)).body.items;
      return found && (await api(`/dispatches/${found.id}`)).body;
    });
    threads.push(thread);
    return Object.assign(issue, { says: thread.says, is: thread.is, reaches: thread.reaches });
  }

  /** Waits until every webhook has been dealt with and every write and ping has gone out. */
  async function quiet() {
    const busy = `
      local busy = redis.call("KEYS", "cs:writes:*")
      local function note(key, count) if count > 0 then table.insert(busy, key) end end
      note("cs:inbox", redis.call("XLEN", "cs:inbox"))
      note("cs:outbox", redis.call("ZCARD", "cs:outbox"))
      for _, name in ipairs({ "events", "writes", "pings", "upkeep" }) do
        local queue = "cs:queue:" .. name
        note(queue, redis.call("LLEN", queue .. ":wait") + redis.call("LLEN", queue .. ":active"))
        note(queue .. ":delayed", redis.call("ZCOUNT", queue .. ":delayed", "-inf", name == "pings" and ARGV[1] or "+inf"))
      end
      return busy`;
    // Far-off rungs and reminders do not count. BullMQ scores a delayed job by its time, shifted by twelve bits.
    const soon = () => (Date.now() + 60_000) * 2 ** 12;
    await until("the service to fall quiet", async () => {
      expect(await store.eval(busy, 0, soon()), "the service is not quiet").toEqual([]);
      return true;
    });
  }

  const tracker = options.tracker === "linear" ? linear : github;
  const service = options.idle ? undefined : await start();

  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") return console.error(logs.join(""));
    if (threads.length > 0) await quiet();
    expect(
      (await Promise.all(threads.map((thread) => thread.unread()))).flat(),
      "comments that the test never read",
    ).toEqual([]);
    expect(
      puppets.unmet.map(({ env }) => env.COUNTERSIGN_ROLE),
      "agent runs that the test did not expect",
    ).toEqual([]);
  });

  return {
    dir,
    closers,
    remote,
    redis,
    store,
    github,
    linear,
    slack,
    tracker,
    logs,
    settings,
    configFile,
    service,
    configure,
    start,
    deliverTo,
    api,
    follow,
    quiet,
    url: () => url,
    open: async (issue: { title: string; body?: string; by?: string } = ISSUE) =>
      follow(await tracker.openIssue(issue)),
    worker: () => puppets.next("worker"),
    agent: (role?: string) => puppets.next(role),
    auditor: () => puppets.next("auditor"),
    onEveryRun: puppets.onEveryRun,
    async ignored(issue: ReadableIssue) {
      await quiet();
      const { body } = await api(`/ignored?issue=${encodeURIComponent(issue.identifier)}`);
      return body.items.map(({ reason }) => reason);
    },
    async cli(...args: string[]) {
      const output = { stdout: "", stderr: "" };
      const stream = (name: keyof typeof output) => ({ write: (text: string) => (output[name] += text) });
      const terminal = { cwd: dir, environment, stdout: stream("stdout"), stderr: stream("stderr") };
      return { code: await runCli([...args, "--config", configFile], terminal), ...output };
    },
  };
}

/** The rest of a story that ends well, from the moment that the worker has done good work. */
export async function passesAudit(world: World, issue: ReturnType<World["follow"]>, askedOn = issue) {
  await issue.says("Work report");
  (await world.auditor()).passes();
  await askedOn.says("Audit passed");
  return issue.reaches("done");
}
