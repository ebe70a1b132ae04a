import { existsSync, statSync } from "node:fs";
import { execa } from "execa";
import { SetupError } from "../../common/errors.js";
import { checkPaths, findProgram, realPath } from "../filesystem/paths.js";
import { requireNetwork, type Sandbox } from "../sandbox.js";
import { isRunUid, leaseUid } from "./uid-lease.js";
import { allowTraversal, checkHidden, chownTree } from "./user-access.js";

// `kill -1` reaches all of a user's processes in one step, so none can get away by forking.
// The arguments after the first two are pairs: a path, and the owner that it goes back to.
const RESTORE_OWNERS = `
setpriv=$1 uid=$2 status=0
shift 2
"$setpriv" --reuid "$uid" --regid "$uid" --clear-groups --inh-caps=-all /bin/sh -c 'kill -s KILL -- -1' 2>/dev/null
while [ $# -gt 0 ]; do
  [ ! -e "$1" ] || find "$1" '(' -uid "$uid" -o -gid "$uid" ')' -exec chown -h "$2" {} + || status=1
  shift 2
done
exit $status
`;

/** Runs each process as a user of its own, who owns the writable paths for as long as the run lasts. */
export function userSandbox(hiddenPaths: readonly string[]): Sandbox {
  if (process.platform !== "linux" || process.getuid?.() !== 0) {
    throw new SetupError("the service is not root on Linux");
  }
  const setpriv = findProgram("setpriv");
  if (setpriv === undefined) throw new SetupError("setpriv, from util-linux, is not on PATH");
  const hidden = hiddenPaths.map(realPath);
  checkHidden(hidden);
  const inUse = new Set<string>();

  return {
    name: "user",
    async prepare(confinement) {
      requireNetwork("user", confinement);
      checkPaths(confinement, hidden);
      // Checked for each run, because an editor may have saved the config with a wider mode.
      checkHidden(hidden);
      const writable = confinement.writable.map(realPath);
      const readable = confinement.readable.filter(existsSync).map(realPath);
      const owners = writable.flatMap((path) => [path, ownerOf(path)]);

      const lease = await leaseUid();
      const taken = writable.find((path) => inUse.has(path));
      if (taken !== undefined) {
        lease.release();
        throw new Error(
          `${taken} belongs to another run. Two runs cannot share a writable path in this sandbox.`,
        );
      }
      for (const path of writable) inUse.add(path);
      function release(): void {
        for (const path of writable) inUse.delete(path);
        lease.release();
      }

      const id = `${lease.uid}`;
      const restoreOwners = ["-c", RESTORE_OWNERS, "countersign-take-back", setpriv, id, ...owners];
      try {
        for (const directory of hidden) allowTraversal(directory, writable, readable);
        for (const root of writable) await chownTree(root, readable, lease.uid);
      } catch (error) {
        await execa("/bin/sh", restoreOwners).finally(release);
        throw error;
      }
      const identity = ["--reuid", id, "--regid", id, "--clear-groups"];
      return {
        prefix: [setpriv, ...identity, "--inh-caps=-all", "--no-new-privs", "--"],
        env: {
          // The uid has no account, and so no user name.
          USER: "countersign",
          LOGNAME: "countersign",
          // Read-only checkouts stay root's, and git refuses another user's repository.
          GIT_CONFIG_PARAMETERS: "'safe.directory=*'",
          ...confinement.env,
        },
        uid: lease.uid,
        cleanup: ["/bin/sh", ...restoreOwners],
        release,
      };
    },
  };
}

/** A path still owned by a run's uid was left by a machine crash, and goes back to root. */
function ownerOf(path: string): string {
  const { uid, gid } = statSync(path);
  return isRunUid(uid) || isRunUid(gid) ? "0:0" : `${uid}:${gid}`;
}
