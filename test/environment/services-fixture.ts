import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { pino } from "pino";
import type { RepoConfig } from "../../src/config/schema/settings.js";
import { type RepoCommands, withRepoCommands } from "../../src/environment/repo-commands.js";
import { createCheckout } from "../../src/git/checkout/checkout.js";
import { createRunner } from "../../src/sandbox/run-untrusted.js";
import { canIsolateNetwork, type Sandbox } from "../../src/sandbox/sandbox.js";
import { BRANCH, mirrored } from "../git/git-fixture.js";
import type { Files } from "../stand-ins/git-remote.js";

/** Prints Redis's answers to the commands in its arguments. */
const REDIS_CLIENT = `
const { hostname, port, password } = new URL(process.env.REDIS_URL);
const commands = [...(password ? ["AUTH " + password] : []), ...process.argv.slice(2), "QUIT", ""];
const socket = require("node:net").connect(port, hostname);
socket.write(commands.join("\\r\\n"));
socket.pipe(process.stdout);
`;

interface Options {
  open?: boolean;
  allow?: string[];
  deadlineMs?: number;
  signal?: AbortSignal;
  commit?: string;
}

/** A repo, and a way to use the commands of a new checkout of it. */
export async function repoWith(makeSandbox: (hidden: string[]) => Sandbox, files: Files = {}) {
  const git = await mirrored({ "redis.cjs": REDIS_CLIENT, ...files });
  const { base } = await git.fetch();
  const sandbox = makeSandbox([git.root]);
  const run = createRunner(sandbox);

  async function inCheckout<T>(
    settings: Partial<RepoConfig>,
    use: (commands: RepoCommands) => Promise<T>,
    { open = false, allow = [], commit = base, ...options }: Options = {},
  ) {
    const directory = join(git.root, randomUUID());
    const checkout = await createCheckout(git.mirror, directory, { commit, base, branch: BRANCH });
    const context = {
      run,
      repo: { services: {}, env: {}, setupEnv: {}, mounts: [], ...settings } as RepoConfig,
      network: { open, allow, endpoints: [] },
      sealed: canIsolateNetwork(sandbox),
      approvals: [],
      deadlineMs: 50_000,
      signal: new AbortController().signal,
      log: pino({ level: "silent" }),
      track: (_label, work) => work(),
      ...options,
    };
    return withRepoCommands(checkout, context, use);
  }
  return { ...git, base, inCheckout };
}

export async function outputOf(commands: RepoCommands, run: string, { network = true } = {}) {
  return (await commands.check({ run, cwd: ".", network })).tail.trim();
}
