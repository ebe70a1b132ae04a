// A network namespace lasts as long as a descriptor for it is open. The service holds the descriptors itself, so no
// process is needed to keep the network, and the network cannot outlive the service.
import { closeSync, openSync } from "node:fs";
import { execa } from "execa";
import { SetupError } from "../../common/errors.js";
import { findProgram } from "../filesystem/paths.js";

const TIMEOUT_MS = 30_000;

/** A loopback that several runs share with each other, and with nothing else. Only bubblewrap can use one. */
export class SharedNetwork {
  private isClosed = false;

  private constructor(
    private readonly nsenter: string,
    private readonly descriptors: { user: number; net: number },
  ) {}

  static async open(): Promise<SharedNetwork> {
    const nsenter = findProgram("nsenter");
    if (nsenter === undefined)
      throw new SetupError("Services need nsenter, which is not on PATH. Install util-linux.");
    const network = new SharedNetwork(nsenter, await createNamespaces());
    const args = [...network.prefix.slice(1), "/bin/sh", "-c", ":"];
    const { failed, stderr } = await execa(nsenter, args, { reject: false, timeout: TIMEOUT_MS });
    if (!failed) return network;
    network.close();
    throw new SetupError(
      `Runs cannot enter the network of their services (${stderr}). ` +
        "In a container, use the docker/seccomp.json of this version, which allows setns.",
    );
  }

  /** Goes in front of the sandbox's command. */
  get prefix(): string[] {
    // The numbers of closed descriptors are reused, perhaps for another checkout's network.
    if (this.isClosed) throw new Error("The shared network has been closed.");
    const namespaces = Object.entries(this.descriptors).map(
      ([kind, descriptor]) => `--${kind}=/proc/${process.pid}/fd/${descriptor}`,
    );
    return [this.nsenter, ...namespaces, "--preserve-credentials", "--"];
  }

  /** Call once, after every run in the network has ended. */
  close(): void {
    this.isClosed = true;
    for (const descriptor of Object.values(this.descriptors)) closeSync(descriptor);
  }
}

/** Uses bubblewrap, which brings up the loopback, and may be the only program that AppArmor lets make namespaces. */
async function createNamespaces(): Promise<{ user: number; net: number }> {
  const isolation = ["--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"];
  const script = ["/bin/sh", "-c", "echo $$; read -r _ || :"];
  const holder = execa("bwrap", [...isolation, ...script], { cwd: "/", timeout: TIMEOUT_MS });
  for await (const pid of holder) {
    const open = (kind: string): number => openSync(`/proc/${pid}/ns/${kind}`, "r");
    try {
      return { user: open("user"), net: open("net") };
    } finally {
      holder.stdin.end();
    }
  }
  throw new Error("Bubblewrap ended before it had made a network.");
}
