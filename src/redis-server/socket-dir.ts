import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SetupError } from "../common/errors.js";

/** A socket's whole path must fit in 104 bytes on macOS and 108 on Linux. This leaves room for its name. */
const MAX_DIR_BYTES = 88;

/** Where the unix sockets that belong to `dir` go: inside it, unless that path would be too long. */
export function socketDirOf(dir: string): string {
  const inside = join(canonical(resolve(dir)), "run");
  const socketDir = Buffer.byteLength(inside) <= MAX_DIR_BYTES ? inside : shortPathFor(inside);
  refuseUnlessPrivate(socketDir);
  return socketDir;
}

export function createSocketDir(dir: string): string {
  mkdirSync(dir, { recursive: true });
  const socketDir = socketDirOf(dir);
  mkdirSync(socketDir, { recursive: true, mode: 0o700 });
  refuseUnlessPrivate(socketDir);
  return socketDir;
}

/** Not under TMPDIR, which can differ between the service and a command that looks for it. */
function shortPathFor(path: string): string {
  return `/tmp/countersign-${createHash("sha256").update(path).digest("hex").slice(0, 24)}`;
}

/** Every spelling of one folder must lead to the same sockets, even before the folder exists. */
function canonical(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(canonical(dirname(path)), basename(path));
}

function refuseUnlessPrivate(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return;
  throw new SetupError(
    `${path} holds Countersign's sockets, so it must be a folder that this user owns, with mode 700. ` +
      "Run as its owner, or remove it while no service is running.",
  );
}
