// Runs the tests that need real agent CLIs, where those can reach no network, login or key.
// Leading arguments name the agents to test, by default all. The rest go to vitest.
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { pino } from "pino";
import { SetupError } from "../src/common/errors.js";
import { ensureRedisBinary } from "../src/redis-server/binary.js";
import { findProgram } from "../src/sandbox/filesystem/paths.js";
import { type Cli, CLIS } from "./agent-clis.js";
import { install, nodeFor } from "./install-cli.js";

const ROOT = resolve(import.meta.dirname, "..");

/** Linked one by one, because a whole system folder could hold an agent CLI of the machine's own. */
const TOOLS =
  `awk basename bash bwrap cat chmod chown cp cut date dirname env find git grep head id kill ln ls
  mkdir mktemp mv ps readlink redis-server rm sed setpriv setsid sh sleep sort tail tee touch tr true uname
  valkey-server wc xargs yes`.split(/\s+/);

type Command = [string, ...string[]];
type Isolated = (command: Command) => Promise<number>;

function systemTool(name: string): string | undefined {
  return findProgram(name, [process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter));
}

/** The start of a command line that runs the rest in a network namespace with only loopback up. */
async function namespacePrefix(): Promise<Command> {
  const unshare = systemTool("unshare");
  const ip = systemTool("ip");
  if (!unshare || !ip) {
    throw new SetupError("The agent tests need Linux, with `unshare` (util-linux) and `ip` (iproute2).");
  }
  const loopbackUp = ["/bin/sh", "-c", '"$0" link set lo up && exec "$@"', ip];
  const asOneself = [unshare, `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`];
  const prefixes: Command[] = [
    [unshare, "--net", ...loopbackUp],
    // Without the right to do that, be root in a user namespace for just long enough to raise loopback.
    [unshare, "--map-root-user", "--net", ...loopbackUp, ...asOneself],
  ];
  let refusal = "";
  for (const prefix of prefixes) {
    const probe = await execa(unshare, [...prefix.slice(1), "/bin/sh", "-c", ":"], { reject: false });
    if (!probe.failed) return prefix;
    refusal = probe.stderr;
  }
  throw new SetupError(
    `The agent tests need a network namespace (${refusal}). Allow unprivileged user namespaces, or run as root.`,
  );
}

/** Commands get a fresh home, and a PATH with the tools, one CLI and the Node that it needs. */
async function isolate(scratch: string, node: string, variables: Record<string, string>): Promise<Isolated> {
  const [unshare, ...prefix] = await namespacePrefix();
  const bin = join(scratch, "bin");
  const home = join(scratch, "home");
  await Promise.all([mkdir(bin), mkdir(home)]);
  await symlink(node, join(bin, "node"));
  for (const name of TOOLS) {
    const path = systemTool(name);
    if (path) await symlink(path, join(bin, name));
  }
  // Some CLIs take longer to start than a story usually waits for a comment.
  const env = { PATH: bin, HOME: home, ANTHROPIC_API_KEY: "dummy-key", PATIENCE_MS: "100000", ...variables };
  return async (command) => {
    const options = { cwd: ROOT, env, extendEnv: false, stdio: "inherit", reject: false } as const;
    return (await execa(unshare, [...prefix, ...command], options)).exitCode ?? 1;
  };
}

async function testAgent(cli: Cli, cache: string, vitestArgs: string[]): Promise<number> {
  const scratch = await mkdtemp(join(tmpdir(), "cs-agents-"));
  try {
    const variables = { COUNTERSIGN_CACHE: cache, COUNTERSIGN_TEST_AGENT: cli.agent };
    const isolated = await isolate(scratch, await nodeFor(cli), variables);
    await symlink(await install(cli, isolated), join(scratch, "bin", cli.program));
    const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project", "agents"];
    return await isolated(["node", ...vitest, ...vitestArgs]);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function parseArguments(args: string[]): { clis: Cli[]; vitestArgs: string[] } {
  const firstOther = args.findIndex((argument) => !/^[a-z]+$/.test(argument));
  const names = firstOther === -1 ? args : args.slice(0, firstOther);
  const clis = names.map((name) => {
    const cli = CLIS.find(({ agent }) => agent === name);
    if (cli) return cli;
    throw new SetupError(
      `There is no agent ${name}. Choose from ${CLIS.map(({ agent }) => agent).join(", ")}.`,
    );
  });
  return { clis: clis.length > 0 ? clis : CLIS, vitestArgs: args.slice(names.length) };
}

try {
  const { clis, vitestArgs } = parseArguments(process.argv.slice(2));
  const { COUNTERSIGN_CACHE, XDG_CACHE_HOME } = process.env;
  const cache = resolve(
    COUNTERSIGN_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "countersign"),
  );
  await ensureRedisBinary(pino({ base: null, timestamp: false }), {
    ...process.env,
    COUNTERSIGN_CACHE: cache,
  });
  for (const cli of clis) {
    console.log(`\n${cli.agent}: ${cli.package}@${cli.version}`);
    if ((await testAgent(cli, cache, vitestArgs)) !== 0) process.exitCode = 1;
  }
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
