import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { pino } from "pino";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import type { Issue } from "../../../src/dispatch/model/issue.js";
import type { GitHubConfig } from "../../../src/platforms/github/config.js";
import { createGitHub } from "../../../src/platforms/github/connect.js";
import type { Ignored, TrackerEvent } from "../../../src/platforms/tracker.js";
import type { SharedState } from "../../../src/store/shared-state.js";
import { type GitHubOptions, startGitHub } from "../../stand-ins/github/index.js";
import type { NewIssue } from "../../stand-ins/github/issue-actions.js";
import { startSharedState } from "../../support/shared-state.js";

export const signal = new AbortController().signal;

type Options = Partial<GitHubOptions> & {
  config?: Partial<GitHubConfig>;
  requestTimeoutMs?: number;
  configured?: string[];
};

export async function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" };
  const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
  return (await execa("git", [...identity, ...args], { cwd, env, extendEnv: false })).stdout;
}

/** A bare repo for the file, in which `countersign/fix` is one commit ahead of `main`. */
export function useBareRepo() {
  const repo = { dir: "", path: "", commit: "" };
  beforeAll(async () => {
    repo.dir = await mkdtemp(join(tmpdir(), "cs-github-"));
    repo.path = join(repo.dir, "api.git");
    await git(repo.dir, "init", "--bare", "--initial-branch=main", repo.path);
    const tree = await git(repo.path, "hash-object", "-w", "-t", "tree", "/dev/null");
    const first = await git(repo.path, "commit-tree", tree, "-m", "First");
    repo.commit = await git(repo.path, "commit-tree", tree, "-p", first, "-m", "Fix");
    await git(repo.path, "branch", "main", first);
    await git(repo.path, "branch", "countersign/fix", repo.commit);
  });
  afterAll(() => rm(repo.dir, { recursive: true, force: true }));
  return repo;
}

/** One Redis serves the file, and each test gets its own key prefix. */
function cornerOf(shared: SharedState): SharedState {
  const prefix = randomUUID();
  return {
    get: (key) => shared.get(prefix + key),
    set: (key, value, ttlMs) => shared.set(prefix + key, value, ttlMs),
    time: () => shared.time(),
    takeSlot: (name, windows) => shared.takeSlot(prefix + name, windows),
    exclusively: (name, abort, action) => shared.exclusively(prefix + name, abort, action),
  };
}

export function useGitHub() {
  const repo = useBareRepo();
  let redis: Awaited<ReturnType<typeof startSharedState>>;
  beforeAll(async () => {
    redis = await startSharedState();
  });
  afterAll(() => redis.stop());

  return async function setUp({
    config: overrides,
    requestTimeoutMs,
    configured = ["Acme/API"],
    ...options
  }: Options = {}) {
    const github = await startGitHub({ repos: { "acme/api": repo.path, "acme/web": repo.path }, ...options });
    onTestFinished(() => github.stop());
    const config = {
      label: "countersign",
      stateLabels: false,
      writesPerMinute: 60,
      writesPerHour: 450,
      ...github.config,
      ...overrides,
    };
    const linear = { teams: [], projects: [], labels: [] };
    const settings = {
      linear,
      env: {},
      setupEnv: {},
      mounts: [],
      protect: [],
      tiers: {},
      approval: "wait" as const,
      confirm: false,
      checks: {},
    };
    const shared = cornerOf(redis.shared);
    const logged: string[] = [];
    const log = pino({ level: "trace" }, { write: (line) => void logged.push(line) });

    function newNode(state = shared, names = configured) {
      const repos = Object.fromEntries(names.map((name) => [name, settings]));
      return createGitHub({ config, currentConfig: () => ({ repos }), shared: state, log, requestTimeoutMs });
    }
    const tracker = newNode();

    function receiveLast() {
      const { headers, body } = github.webhooks().at(-1)!;
      return tracker.receive({ headers, body: Buffer.from(body) });
    }

    /** The latest webhook's event, after the JSON round trip that the inbox gives a payload. */
    async function heard(): Promise<TrackerEvent | Ignored | { kind: string }> {
      const receipt = await receiveLast();
      if (receipt.kind !== "payload") return receipt;
      return tracker.interpret(JSON.parse(JSON.stringify(receipt.payload)), signal);
    }

    /** `page` is the issue as people see it, and `issue` as the service does. */
    async function open(fields: Partial<NewIssue> = {}) {
      const title = fields.title ?? "Add tax";
      const page = await github.openIssue({ body: "Totals lack it.", ...fields, title });
      const { identifier } = page;
      const url = `${github.url}/${identifier.replace("#", "/issues/")}`;
      const issue: Issue = { tracker: "github", id: String(page.id), identifier, title, url };
      return { page, issue };
    }

    return {
      github,
      repo,
      tracker,
      shared,
      logged,
      open,
      heard,
      receiveLast,
      newNode,
      nodeWithEmptyRedis: () => newNode(cornerOf(redis.shared)),
      count: (operation: string) =>
        github.requests().filter((request) => request.operation === operation).length,
    };
  };
}
