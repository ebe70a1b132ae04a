import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { SetupError } from "../../common/errors.js";
import { outermost, readOnlyMounts, runMounts, type Mount } from "./mounts.js";
import { checkPaths, findProgram, isWithin, realPath } from "./paths.js";
import type { Sandbox } from "./sandbox.js";
import { systemPaths } from "./system-paths.js";
import { toolchainPaths } from "./toolchain.js";

// No --new-session: the runner has already left the terminal, and finds the tree by its session.
const ISOLATION = [
  "--unshare-user",
  "--unshare-pid",
  "--unshare-ipc",
  "--unshare-uts",
  "--die-with-parent",
  "--cap-drop",
  "ALL",
];
const FRESH_DIRECTORIES = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"];
const UNPRIVILEGED = ["--uid", "1000", "--gid", "1000"];

/** Gives each run its own view of the files and processes, built from nothing. */
export function bubblewrapSandbox(hiddenPaths: readonly string[]): Sandbox {
  const program = findProgram("bwrap");
  if (program === undefined) throw new SetupError("bwrap is not on PATH");
  const identity = process.getuid?.() === 0 ? UNPRIVILEGED : [];
  const hidden = hiddenPaths.map(realPath);
  const shared = sharedMounts(hidden);
  return {
    name: "bubblewrap",
    async prepare(confinement) {
      checkPaths(confinement, hidden);
      // An upgrade may have removed something since start-up.
      const present = shared.filter(([option, source]) => option === "--symlink" || existsSync(source));
      return {
        prefix: [
          program,
          ...ISOLATION,
          ...identity,
          ...(confinement.network ? [] : ["--unshare-net"]),
          ...FRESH_DIRECTORIES,
          ...[...present, ...runMounts(confinement, present, hidden)].flat(),
          "--remount-ro",
          "/",
          "--",
        ],
        env: confinement.env,
        foldsSignals: true,
        spareLeader: true,
      };
    },
  };
}

function sharedMounts(hidden: readonly string[]): Mount[] {
  const home = realPath(homedir());
  const toolchain = toolchainPaths().filter(
    (path) => !hidden.some((secret) => isWithin(realPath(path), secret)),
  );
  // The operator's home may lie under /opt or /usr too, so what is wanted from it is mounted separately.
  const wanted = [...systemPaths(), ...toolchain];
  const inHome = (path: string): boolean => home !== "/" && isWithin(path, home);
  const mounts = [
    ...outermost(wanted.filter((path) => !inHome(path))).flatMap((path) =>
      readOnlyMounts(path, [...hidden, home]),
    ),
    ...outermost(wanted.filter(inHome)).flatMap((path) => readOnlyMounts(path, hidden)),
  ];
  return mounts.filter(
    ([, , path], index) => !mounts.slice(0, index).some(([, , earlier]) => isWithin(path, earlier)),
  );
}
