import { randomUUID } from "node:crypto";
import { mkdir, rm, statfs, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../config/schema/settings.js";
import type { Failure } from "../../dispatch/model/dispatch.js";

const NO_ROOM = new Set<unknown>(["ENOSPC", "EDQUOT"]);
/** Some file systems keep a smaller file without giving it a block. */
const PROBE_BYTES = 8192;

/** On a full disk, checks fail in ways that look like the worker's fault. The disk is asked, since output can say anything. */
export async function lackOfRoom({ dataDir, limits }: Config): Promise<Failure | null> {
  const refused = (await refusedWrite(dataDir)) ?? (await refusedWrite(tmpdir()));
  if (refused) return refused;
  const { bavail, bsize } = await statfs(dataDir);
  const freeMb = Math.floor((bavail * bsize) / 1e6);
  return freeMb < limits.freeDiskMb
    ? fullDisk(`${freeMb} MB are free, and limits.freeDiskMb is ${limits.freeDiskMb}.`)
    : null;
}

/** For an error of the service's own, which carries the system's code. */
export function fullDiskBehind(error: unknown): Failure | null {
  if (!(error instanceof Error)) return null;
  return "code" in error && NO_ROOM.has(error.code) ? fullDisk(error.message) : fullDiskBehind(error.cause);
}

/** Free space shows neither a quota nor a lack of inodes. A write does. */
async function refusedWrite(folder: string): Promise<Failure | null> {
  const file = join(folder, `.countersign-probe-${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(file, Buffer.alloc(PROBE_BYTES));
    return null;
  } catch (error) {
    const full = fullDiskBehind(error);
    // Any other trouble with the folder is for the run to meet and report.
    return full && { ...full, output: `${folder} takes no more files. ${full.output}` };
  } finally {
    await rm(file, { force: true });
  }
}

function fullDisk(output: string): Failure {
  const detail = `The disk of the node ${hostname()} is full. Free some space, or shorten \`retention\`.`;
  return { fault: "infrastructure", detail, output };
}
