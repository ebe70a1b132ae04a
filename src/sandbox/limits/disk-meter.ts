import { statfsSync, statSync } from "node:fs";
import { runProgram } from "../spawn/run-program.js";
import { unlessGone } from "./process-table.js";

/** Deletions by others can hide a run's growth in the free space, so files are recounted at this interval. */
const RECOUNT_MS = 30_000;
const TOOL = { cwd: "/", env: { PATH: "/usr/bin:/bin", LC_ALL: "C" } };
const TMPFS = 0x01_02_19_94;

/** Measures one run's folders. Counting is slow, so it is skipped while free space shows little growth. */
export class DiskMeter {
  private readonly disks: string[];
  private counted = { bytes: 0, at: performance.now(), free: 0 };

  constructor(private readonly folders: readonly string[]) {
    const devices = folders.flatMap((folder) => {
      const stats = statSync(folder, { throwIfNoEntry: false });
      return stats ? [[stats.dev, folder] as const] : [];
    });
    this.disks = [...new Map(devices).values()];
    this.counted.free = sum(this.freeBytes());
  }

  /** One figure for each disk that the run writes to. */
  freeBytes(): number[] {
    return this.disks.map((folder) => {
      const stats = unlessGone(() => statfsSync(folder));
      return stats ? stats.bavail * stats.bsize : Infinity;
    });
  }

  mayExceed(bytes: number): boolean {
    const growth = Math.max(0, this.counted.free - sum(this.freeBytes()));
    // The starting size is unknown until the first count, so half of the limit is allowed for it.
    return this.counted.bytes + 2 * growth > bytes;
  }

  get countedAt(): number {
    return this.counted.at;
  }

  get isStale(): boolean {
    return performance.now() - this.counted.at > RECOUNT_MS;
  }

  /** The files that `pids` have removed and still hold open count too. */
  async count(pids: number[] = []): Promise<number> {
    const free = sum(this.freeBytes());
    // `du` fails if files vanish meanwhile, but still prints the total of the rest.
    const { stdout } = await runProgram("du", ["-skc", "--", ...this.folders], TOOL);
    const bytes =
      Number(/(\d+)\s+total\s*$/.exec(stdout.toString())?.[1] ?? 0) * 1024 +
      (await bytesInRemovedFiles(pids));
    this.counted = { bytes, at: performance.now(), free };
    return bytes;
  }
}

async function bytesInRemovedFiles(pids: number[]): Promise<number> {
  if (pids.length === 0) return 0;
  const open = pids.map((pid) => `/proc/${pid}/fd`);
  const removed = ["-mindepth", "1", "-maxdepth", "1", "-type", "f", "-links", "0"];
  const { stdout } = await runProgram("find", ["-L", ...open, ...removed, "-printf", "%D:%i %k\\n"], TOOL);
  return (
    sum([...new Set(stdout.toString().split("\n"))].map((line) => Number(line.split(" ")[1] ?? 0))) * 1024
  );
}

/** The size of a sandbox's tmpfs folders, as seen by one of its processes. */
export function bytesInMemory(pid: number, folders: readonly string[]): number {
  return sum(
    folders.map((folder) => {
      const stats = unlessGone(() => statfsSync(`/proc/${pid}/root${folder}`));
      return stats?.type === TMPFS ? (stats.blocks - stats.bfree) * stats.bsize : 0;
    }),
  );
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}
