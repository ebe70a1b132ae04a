import { randomUUID } from "node:crypto";
import { mkdir, rm, statfs, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode } from "../../common/errors.js";
import type { Config } from "../../config/schema/settings.js";
import type { Failure } from "../../dispatch/model/dispatch.js";

/** Some file systems store smaller files inline, without allocating a block. */
const PROBE_BYTES = 8192;

/** A full disk makes checks fail as if the worker were at fault. Output can be faked, so test the disk itself. */
export async function checkFreeSpace({ dataDir, limits }: Config): Promise<Failure | null> {
  const refused = (await probeWrite(dataDir)) ?? (await probeWrite(tmpdir()));
  if (refused) return refused;
  const { bavail, bsize } = await statfs(dataDir);
  const freeMb = Math.floor((bavail * bsize) / 1e6);
  return freeMb < limits.freeDiskMb
    ? fullDisk(`${freeMb} MB are free, and limits.freeDiskMb is ${limits.freeDiskMb}.`)
    : null;
}

/** Finds a full-disk error code in one of the service's own errors, or in its causes. */
export function fullDiskFailureOf(error: unknown): Failure | null {
  if (!(error instanceof Error)) return null;
  return hasCode(error, "ENOSPC", "EDQUOT") ? fullDisk(error.message) : fullDiskFailureOf(error.cause);
}

/** A test write detects exhausted quotas and inodes, which free space does not show. */
async function probeWrite(folder: string): Promise<Failure | null> {
  const file = join(folder, `.countersign-probe-${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(file, Buffer.alloc(PROBE_BYTES));
    return null;
  } catch (error) {
    const full = fullDiskFailureOf(error);
    // Other errors are left for the run to report.
    return full && { ...full, output: `${folder} cannot be written to. ${full.output}` };
  } finally {
    await rm(file, { force: true });
  }
}

function fullDisk(output: string): Failure {
  const detail = `The disk of the node ${hostname()} is full. Free some space, or shorten \`retention\`.`;
  return { fault: "infrastructure", detail, output };
}
