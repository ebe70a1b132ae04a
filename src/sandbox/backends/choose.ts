import { messageOf, SetupError } from "../../common/errors.js";
import type { SandboxConfig } from "../../config/schema/settings.js";
import { findProgram, realPath } from "../filesystem/paths.js";
import { describeEnding, succeeded } from "../process.js";
import { createRunner, runInEmptyHome } from "../run-untrusted.js";
import type { Sandbox } from "../sandbox.js";
import { bubblewrapSandbox } from "./bubblewrap.js";
import { diagnoseBubblewrap } from "./diagnose-bubblewrap.js";
import { noSandbox } from "./off.js";
import { userSandbox } from "./user.js";
import { wrapperSandbox } from "./wrapper.js";

const TRIAL = { argv: ["/bin/sh", "-c", ": > written"], env: {}, readable: [], deadlineMs: 30_000 } as const;

const BUBBLEWRAP = { label: "bubblewrap", create: bubblewrapSandbox };
const USER = { label: "a separate user", create: userSandbox };

const OTHER_CHOICES = `Or choose one:
- run as root with \`sandbox: auto\` and \`network: open\`, so that each run gets a separate unprivileged user
- set \`sandbox: { wrapper: [program, ...] }\` and \`network: open\` to confine runs yourself
- set \`sandbox: off\` to give agents all the rights of the service`;

export class NoSandboxError extends SetupError {
  override name = "NoSandboxError";
  /** The fix for bubblewrap, then the alternatives. */
  readonly fix: string;

  constructor(
    readonly detail: string,
    /** How to make bubblewrap work. */
    readonly bubblewrapFix: string,
  ) {
    super(`${detail}\n${bubblewrapFix}\n${OTHER_CHOICES}`);
    this.fix = `${bubblewrapFix}\n${OTHER_CHOICES}`;
  }
}

/** No run may see what is `hidden`. Of `privateFolders`, bubblewrap shows only what a run is given by name. */
export async function chooseSandbox(
  config: SandboxConfig,
  { hidden, privateFolders }: { hidden: string[]; privateFolders?: string[] },
): Promise<Sandbox> {
  if (config === "off") return noSandbox();
  if (typeof config === "object") return wrapperSandbox(config.wrapper);

  const errors = new Map<string, string>();
  for (const { label, create } of config === "auto" ? [BUBBLEWRAP, USER] : [BUBBLEWRAP]) {
    try {
      const sandbox = create(hidden, privateFolders);
      // Containers and hardened kernels can block an installed sandbox.
      const { ending } = await runInEmptyHome(createRunner(sandbox), TRIAL);
      if (!succeeded(ending)) throw new SetupError(`a trial run ${describeEnding(ending)}`);
      return sandbox;
    } catch (error) {
      errors.set(label, messageOf(error));
    }
  }
  const { causes, fixes } = explainBubblewrap(errors.get(BUBBLEWRAP.label) ?? "");
  const problems = [...errors].map(([label, message]) => `- ${label}: ${message}`);
  throw new NoSandboxError(["No sandbox works here.", ...problems, ...causes].join("\n"), fixes.join("\n"));
}

function explainBubblewrap(error: string): { causes: string[]; fixes: string[] } {
  if (process.platform !== "linux")
    return {
      causes: ["Bubblewrap needs Linux."],
      fixes: ["Use a Linux machine, or a container: see docs/reference/docker.md."],
    };
  const program = findProgram("bwrap");
  if (program === undefined)
    return { causes: [], fixes: ["Install bubblewrap: `sudo apt-get install bubblewrap`."] };
  const blockers = diagnoseBubblewrap(realPath(program), error);
  if (blockers.length > 0)
    return { causes: blockers.map(({ cause }) => cause), fixes: blockers.map(({ fix }) => fix) };
  return {
    causes: [`${program} is installed, and no setting that is known to block it explains this error.`],
    fixes: ["Look in the kernel's log (`sudo dmesg`) for what refused it, such as SELinux."],
  };
}
