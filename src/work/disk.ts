import { mkdir, statfs } from "node:fs/promises";
import { hostname } from "node:os";
import type { Config } from "../config/config.js";
import type { Failure } from "../dispatch/dispatch.js";

/** On a full disk, checks fail in ways that look like the worker's fault. */
export async function lackOfRoom({ dataDir, limits }: Config): Promise<Failure | null> {
  await mkdir(dataDir, { recursive: true });
  const { bavail, bsize } = await statfs(dataDir);
  const freeMb = Math.floor((bavail * bsize) / 1e6);
  return freeMb < limits.freeDiskMb
    ? fullDisk(`${freeMb} MB are free, and limits.freeDiskMb is ${limits.freeDiskMb}.`)
    : null;
}

export function fullDiskIn(output: string): Failure | null {
  return /\bENOSPC\b|No space left on device|Disk quota exceeded/.test(output) ? fullDisk(output) : null;
}

function fullDisk(output: string): Failure {
  const detail = `The disk of the node ${hostname()} is full. Free some space, or shorten \`retention\`.`;
  return { fault: "infrastructure", detail, output };
}
