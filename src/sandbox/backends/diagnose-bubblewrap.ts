// Bubblewrap's errors name the failed call but not the cause, which is read from /proc.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export interface BubblewrapBlocker {
  cause: string;
  fix: string;
}

const NAMESPACES = ["user", "mnt", "pid", "ipc", "uts", "net"];
const NO_NAMESPACE = /new namespace/;
/** AppArmor's restriction lets the namespace be made, and then takes away the capabilities in it. */
const NO_CAPABILITY = /uid map|gid map|setgroups|RTM_NEW|new namespace/;
const REFUSED = /not permitted|Permission denied|not implemented|new namespace/;
const DOCKER = "docs/reference/docker.md has the settings for a container.";

/** Why an installed bubblewrap fails. A cause is listed only if both the machine's state and the error match. */
export function diagnoseBubblewrap(program: string, error: string, proc = "/proc"): BubblewrapBlocker[] {
  const read = (path: string): string => readIfThere(join(proc, path));
  const label = read("self/attr/apparmor/current") || read("self/attr/current");
  const enforced = /^(.+) \(enforce\)$/.exec(label)?.[1];
  const exhausted = NAMESPACES.map((name) => `max_${name}_namespaces`).filter(
    (limit) => read(`sys/user/${limit}`) === "0",
  );
  const masked = maskedPaths(read("self/mountinfo"));

  const certain = [
    NO_NAMESPACE.test(error) &&
      read("sys/kernel/unprivileged_userns_clone") === "0" &&
      sysctl("kernel.unprivileged_userns_clone", 1),
    ...exhausted.map((limit) => NO_NAMESPACE.test(error) && sysctl(`user.${limit}`, 15_000)),
    /mount proc/.test(error) &&
      masked.length > 0 && {
        cause: `Parts of /proc are masked, such as ${masked[0]}, so the kernel refuses to mount a fresh one.`,
        fix:
          "Start the container with `--security-opt systempaths=unconfined` (Podman: `unmask=ALL`). " +
          `Under systemd, remove ProtectKernelTunables, ProtectKernelLogs and ProtectHostname from the unit. ${DOCKER}`,
      },
  ].filter((blocker) => blocker !== false);
  if (certain.length > 0) return certain;

  // These are often enabled without blocking anything, so they are listed only if nothing above matches.
  return [
    NO_CAPABILITY.test(error) &&
      enforced === undefined &&
      read("sys/kernel/apparmor_restrict_unprivileged_userns") === "1" &&
      restrictedByAppArmor(program),
    /Permission denied/.test(error) &&
      enforced !== undefined && {
        cause: `The AppArmor profile ${enforced} confines this process, and may forbid mounts.`,
        fix: `Run it under a profile that allows userns, mount and pivot_root. ${DOCKER}`,
      },
    REFUSED.test(error) &&
      !/uid map|RTM_NEW|Permission denied/.test(error) &&
      /^Seccomp:\s+2$/m.test(read("self/status")) && {
        cause: "A seccomp filter is on this process, and a container's default one forbids new namespaces.",
        fix:
          "Start the container with `--security-opt seccomp=docker/seccomp.json`, from Countersign's repository. " +
          `Under systemd, remove RestrictNamespaces and SystemCallFilter from the unit. ${DOCKER}`,
      },
  ].filter((blocker) => blocker !== false);
}

function sysctl(name: string, value: number): BubblewrapBlocker {
  return {
    cause: `${name} is 0, so the kernel refuses the namespaces that bubblewrap needs.`,
    fix: `On the host, run \`sudo sysctl -w ${name}=${value}\`, and put that setting in /etc/sysctl.d/ to keep it.`,
  };
}

function restrictedByAppArmor(program: string): BubblewrapBlocker {
  const profile = `abi <abi/4.0>, profile countersign-bwrap "${program}" flags=(unconfined) { userns, }`;
  return {
    cause:
      "AppArmor allows user namespaces only to programs whose profile says so " +
      "(kernel.apparmor_restrict_unprivileged_userns is 1, as on Ubuntu 24.04).",
    fix: [
      "Give bwrap such a profile:",
      `    echo '${profile}' | sudo tee /etc/apparmor.d/countersign-bwrap`,
      "    sudo apparmor_parser --replace /etc/apparmor.d/countersign-bwrap",
      `  ${DOCKER}`,
    ].join("\n"),
  };
}

/** The kernel overlooks a mount on binfmt_misc or nfsd, since those folders are always empty. */
function maskedPaths(mountinfo: string): string[] {
  return mountinfo
    .split("\n")
    .map((line) => line.split(" ")[4] ?? "")
    .filter((path) => path.startsWith("/proc/") && !/\/(?:binfmt_misc|nfsd)$/.test(path));
}

/** Most kernels lack some of these files, and one without AppArmor fails a read of its label. */
function readIfThere(file: string): string {
  try {
    return readFileSync(file, "utf8").trim();
  } catch {
    return "";
  }
}
