import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { SetupError } from "../../common/errors.js";
import { type Mount, outermost, readOnlyMounts, runMounts } from "../filesystem/mounts.js";
import { checkPaths, findProgram, isWithin, realPath } from "../filesystem/paths.js";
import { systemPaths } from "../filesystem/system-paths.js";
import { programsToSkip, toolchainPaths } from "../filesystem/toolchain.js";
import type { Sandbox } from "../sandbox.js";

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

/**
 * Gives each run its own view of the files and processes, built from nothing. `hiddenPaths` are never shown. Of
 * `privateFolders` and the operator's home, a run sees only the toolchain and what it was given by name.
 */
export function bubblewrapSandbox(
  hiddenPaths: readonly string[],
  privateFolders: readonly string[] = [],
): Sandbox {
  const program = findProgram("bwrap");
  if (program === undefined) throw new SetupError("bwrap is not on PATH");
  const identity = process.getuid?.() === 0 ? UNPRIVILEGED : [];
  const hidden = hiddenPaths.map(realPath);
  const shared = sharedMounts(hidden, [homedir(), ...privateFolders].map(realPath));
  const skipped = programsToSkip().map((path): Mount => ["--ro-bind", findProgram("true") ?? path, path]);
  return {
    name: "bubblewrap",
    async prepare(confinement) {
      checkPaths(confinement, hidden);
      // An upgrade may have removed something since start-up.
      const present = shared.filter(([option, source]) => option === "--symlink" || existsSync(source));
      const { network, sharedNetwork } = confinement;
      return {
        prefix: [
          ...(sharedNetwork?.prefix ?? []),
          program,
          ...ISOLATION,
          ...identity,
          ...(network || sharedNetwork ? [] : ["--unshare-net"]),
          ...FRESH_DIRECTORIES,
          ...[...present, ...runMounts(confinement, present, hidden), ...skipped].flat(),
          "--remount-ro",
          "/",
          "--",
        ],
        env: confinement.env,
        signalsAsExitCodes: true,
        spareLeader: true,
        foldersInMemory: ["/tmp", "/var/tmp", "/dev"],
      };
    },
  };
}

function sharedMounts(hidden: readonly string[], folders: readonly string[]): Mount[] {
  const toolchain = [process.execPath, ...toolchainPaths()].filter(
    (path) => !hidden.some((secret) => isWithin(realPath(path), secret)),
  );
  const wanted = [...systemPaths(), ...toolchain];
  // A private folder may lie under /opt or /usr, or in another, so what is wanted from each is mounted separately.
  const outwardIn = [...new Set(["/", ...folders])].toSorted((a, b) => a.length - b.length);
  const mounts = outwardIn.flatMap((folder, index) => {
    const inner = outwardIn.slice(index + 1);
    const own = wanted.filter(
      (path) => isWithin(path, folder) && path !== folder && !inner.some((other) => isWithin(path, other)),
    );
    return outermost(own).flatMap((path) => readOnlyMounts(path, [...hidden, ...inner]));
  });
  return mounts.filter(
    ([, , path], index) => !mounts.slice(0, index).some(([, , earlier]) => isWithin(path, earlier)),
  );
}
