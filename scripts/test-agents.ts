// Runs the tests that need real agent CLIs, where those can reach no network, login or key.
// Arguments go to vitest.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { pino } from "pino";
import { findProgram } from "../src/agents/program.js";
import { SetupError } from "../src/common/errors.js";
import { ensureRedisBinary } from "../src/store/redis-binary.js";

const CLAUDE = { name: "@anthropic-ai/claude-code", version: "2.1.358" };
const ROOT = resolve(import.meta.dirname, "..");
const AGENTS = join(ROOT, ".cache/agents");

/** Linked one by one, because a whole system folder could hold an agent CLI of the machine's own. */
const TOOLS =
  `awk basename bash bwrap cat chmod chown cp cut date dirname env find git grep head id kill ln ls
  mkdir mktemp mv ps readlink redis-server rm sed setpriv setsid sh sleep sort tail tee touch tr true uname
  valkey-server wc xargs yes`.split(/\s+/);

type Command = [string, ...string[]];
type Isolated = (command: Command) => Promise<number>;

function systemTool(name: string): string | undefined {
  return findProgram(name, {}, { PATH: [process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter) });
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

async function isolate(scratch: string, cache: string): Promise<Isolated> {
  const [unshare, ...prefix] = await namespacePrefix();
  const bin = join(scratch, "bin");
  const home = join(scratch, "home");
  await Promise.all([mkdir(bin), mkdir(home)]);
  await symlink(process.execPath, join(bin, "node"));
  await symlink(join(AGENTS, "node_modules/.bin/claude"), join(bin, "claude"));
  for (const name of TOOLS) {
    const path = systemTool(name);
    if (path) await symlink(path, join(bin, name));
  }
  const env = { PATH: bin, HOME: home, COUNTERSIGN_CACHE: cache, ANTHROPIC_API_KEY: "dummy-key" };
  return async (command) => {
    const options = { cwd: ROOT, env, extendEnv: false, stdio: "inherit", reject: false } as const;
    return (await execa(unshare, [...prefix, ...command], options)).exitCode ?? 1;
  };
}

async function installClaude(isolated: Isolated): Promise<void> {
  const installed = join(AGENTS, `claude-${CLAUDE.version}.installed`);
  if (existsSync(installed)) return;
  await rm(AGENTS, { recursive: true, force: true });
  await mkdir(AGENTS, { recursive: true });
  const flags = ["--prefix", AGENTS, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
  await execa("npm", ["install", ...flags, `${CLAUDE.name}@${CLAUDE.version}`], { stdio: "inherit" });
  // The package's install script is the vendor's code too, so it runs where the CLI will.
  const code = await isolated(["node", join(AGENTS, "node_modules", CLAUDE.name, "install.cjs")]);
  if (code !== 0) throw new SetupError(`The install script of ${CLAUDE.name} exited with code ${code}.`);
  await writeFile(installed, "");
}

const scratch = await mkdtemp(join(tmpdir(), "cs-agents-"));
try {
  const { COUNTERSIGN_CACHE, XDG_CACHE_HOME } = process.env;
  const cache = resolve(
    COUNTERSIGN_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "countersign"),
  );
  const isolated = await isolate(scratch, cache);
  await installClaude(isolated);
  await ensureRedisBinary(pino({ base: null, timestamp: false }), {
    ...process.env,
    COUNTERSIGN_CACHE: cache,
  });
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", "vitest.agents.config.ts"];
  process.exitCode = await isolated(["node", ...vitest, ...process.argv.slice(2)]);
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
} finally {
  await rm(scratch, { recursive: true, force: true });
}
