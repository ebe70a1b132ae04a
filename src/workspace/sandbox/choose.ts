import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, SetupError } from "../../common/errors.js";
import type { SandboxConfig } from "../../config/config.js";
import { describeEnding, succeeded } from "../process.js";
import { createRunner } from "../run-untrusted.js";
import { bubblewrapSandbox } from "./bubblewrap.js";
import { noSandbox } from "./off.js";
import type { Sandbox } from "./sandbox.js";
import { userSandbox } from "./user.js";
import { wrapperSandbox } from "./wrapper.js";

const TRIAL_DEADLINE_MS = 30_000;

const BUBBLEWRAP = { label: "bubblewrap", create: bubblewrapSandbox };
const USER = { label: "a separate user", create: userSandbox };

const CHOICES = `Choose one:
- install bubblewrap (\`apt-get install bubblewrap\`) and allow user namespaces
- run as root with \`sandbox: auto\`, so that each run gets a separate unprivileged user
- set \`sandbox: { wrapper: [program, ...] }\` to confine runs yourself
- set \`sandbox: off\` to give agents all the rights of the service`;

/** `hidden` are the paths that no run may see: the config file, its .env and dataDir. */
export async function chooseSandbox(
  config: SandboxConfig,
  { hidden, privateFolders }: { hidden: string[]; privateFolders?: string[] },
): Promise<Sandbox> {
  if (config === "off") return noSandbox();
  if (typeof config === "object") return wrapperSandbox(config.wrapper);

  const problems: string[] = [];
  for (const { label, create } of config === "auto" ? [BUBBLEWRAP, USER] : [BUBBLEWRAP]) {
    try {
      const sandbox = create(hidden, privateFolders);
      await tryOut(sandbox);
      return sandbox;
    } catch (error) {
      problems.push(`- ${label}: ${messageOf(error)}`);
    }
  }
  throw new SetupError(["No sandbox works here.", ...problems, CHOICES].join("\n"));
}

/** Being installed proves little: containers and hardened kernels refuse what a sandbox needs. */
async function tryOut(sandbox: Sandbox): Promise<void> {
  const home = await mkdtemp(join(tmpdir(), "cs-trial-"));
  try {
    const { ending } = await createRunner(sandbox)(
      {
        argv: ["/bin/sh", "-c", ": > written"],
        cwd: home,
        home,
        env: {},
        writable: [],
        readable: [],
        deadlineMs: TRIAL_DEADLINE_MS,
      },
      new AbortController().signal,
    );
    if (!succeeded(ending)) throw new SetupError(`a trial run ${describeEnding(ending)}`);
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
