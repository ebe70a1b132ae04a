import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";

// Redis dies when a write fails. A filler file reserves disk space for it, and is deleted when the disk is full.

const MIB = 1024 ** 2;
const RESERVE_MIB = 32;

/** Does nothing while the disk is too full for it. */
export async function reserveDiskSpace(dir: string): Promise<void> {
  const file = join(dir, "reserve");
  if (existsSync(file) || (await freeMib(dir)) < 3 * RESERVE_MIB) return;
  // Zeros would take no room on a disk that compresses.
  await writeFile(`${file}.new`, Array<Buffer>(RESERVE_MIB).fill(randomBytes(MIB)));
  await rename(`${file}.new`, file);
}

export async function releaseReserveIfFull(dir: string): Promise<void> {
  if ((await freeMib(dir)) >= RESERVE_MIB) return;
  for (const name of ["reserve", "reserve.new"]) await rm(join(dir, name), { force: true });
}

async function freeMib(dir: string): Promise<number> {
  const { bavail, bsize } = await statfs(dir);
  return (bavail * bsize) / MIB;
}
