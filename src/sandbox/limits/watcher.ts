import { setImmediate } from "node:timers/promises";
import { bytesInMemory, DiskMeter, sum } from "./disk-meter.js";
import { type RunLimits, THREADS_PER_PROCESS } from "./limits.js";
import { type ProcessEntry, ProcessTable, proportionalBytes } from "./process-table.js";

/** Free space costs one system call to read, and a disk can fill at a gigabyte a second. */
const TICK_MS = 50;
const TICKS_PER_CHECK = 10;
const TICKS_PER_RECOUNT = 10 * TICKS_PER_CHECK;
/** Time for a stopped run's files to be removed before another run is stopped. */
const CLEARING_MS = 10_000;

type Excess = keyof RunLimits;

export interface WatchedRun {
  /** The run's first process, which leads its session. */
  leader: number;
  /** Empty for a run whose files are not to be limited. */
  folders: readonly string[];
  /** The sandbox's tmpfs folders. Empty until the program has started. */
  foldersInMemory(): readonly string[];
  stop(excess: Excess): void;
  fail(error: unknown): void;
}

interface TrackedRun extends WatchedRun {
  disk: DiskMeter;
  bytesInMemory: number;
  counting?: Promise<void>;
}

/** Measures the runs of one node, and stops those that pass a limit. */
export class Watcher {
  private readonly runs = new Set<TrackedRun>();
  private timer: NodeJS.Timeout | undefined;
  private ticks = 0;
  private isChecking = false;
  private clearingUntil = 0;

  constructor(readonly limits: RunLimits) {}

  /** Call the returned function when the run ends. It resolves to whether the run's files exceed the limit. */
  watch(run: WatchedRun): () => Promise<boolean> {
    const entry: TrackedRun = { ...run, disk: new DiskMeter(run.folders), bytesInMemory: 0 };
    this.runs.add(entry);
    if (run.folders.length > 0 && this.hasFreeSpace(entry)) this.clearingUntil = 0;
    if (this.runs.size === 1) this.timer = setInterval(() => this.tick(), TICK_MS).unref();
    return async () => {
      this.runs.delete(entry);
      if (this.runs.size === 0) clearInterval(this.timer);
      await entry.counting;
      return entry.disk.mayExceed(this.limits.disk) && (await entry.disk.count()) > this.limits.disk;
    };
  }

  private tick(): void {
    const runs = [...this.runs];
    const failAll = (error: unknown): void => runs.forEach((run) => run.fail(error));
    this.ticks += 1;
    this.protectFreeSpace(runs).catch(failAll);
    if (this.ticks % TICKS_PER_CHECK !== 0 || this.isChecking) return;
    this.isChecking = true;
    void this.checkAll(runs)
      .catch(failAll)
      .finally(() => (this.isChecking = false));
  }

  private async checkAll(runs: TrackedRun[]): Promise<void> {
    // Each count starts a process, so only one routine recount runs at a time.
    const stale =
      this.ticks % TICKS_PER_RECOUNT === 0
        ? runs.filter(({ disk, folders }) => disk.isStale && folders.length > 0)
        : [];
    const [due] = stale.toSorted((a, b) => a.disk.countedAt - b.disk.countedAt);
    const table = await ProcessTable.read();
    for (const run of runs) {
      if (this.runs.has(run)) this.check(run, table.treeOf(run.leader), run === due);
      await setImmediate();
    }
  }

  private check(run: TrackedRun, processes: ProcessEntry[], isDue: boolean): void {
    const { memory, disk, processes: most } = this.limits;
    const inside = processes.find(({ parent }) => parent === run.leader);
    run.bytesInMemory = inside ? bytesInMemory(inside.pid, run.foldersInMemory()) : 0;
    const exceedsMemory = (bytesOf: (one: ProcessEntry) => number): boolean =>
      run.bytesInMemory + sum(processes.map(bytesOf)) > memory;

    const threads = sum(processes.map((one) => one.threads));
    if (processes.length > most || threads > most * THREADS_PER_PROCESS) return run.stop("processes");
    if (exceedsMemory((one) => one.residentBytes) && exceedsMemory(proportionalBytes))
      return run.stop("memory");
    if (run.folders.length === 0 || run.counting) return;
    if (!isDue && !run.disk.mayExceed(disk - run.bytesInMemory)) return;
    run.counting = run.disk
      .count(processes.map(({ pid }) => pid))
      .then(
        (bytes) => (bytes + run.bytesInMemory > disk ? run.stop("disk") : undefined),
        (error: unknown) => run.fail(error),
      )
      .finally(() => (run.counting = undefined));
  }

  /** Stops the largest run when a disk is nearly full. Redis may share the disk, and exits if a write fails. */
  private async protectFreeSpace(runs: TrackedRun[]): Promise<void> {
    // Runs nearly always share their disks, so each tick checks just one run.
    const asked = runs[this.ticks % runs.length];
    if (!asked || this.hasFreeSpace(asked) || performance.now() < this.clearingUntil) return;
    this.clearingUntil = performance.now() + CLEARING_MS;
    const lowOnSpace = runs.filter((run) => !this.hasFreeSpace(run));
    const table = await ProcessTable.read();
    const sizeOf = ({ disk, leader }: TrackedRun): Promise<number> =>
      disk.count(table.treeOf(leader).map(({ pid }) => pid));
    const sizes = lowOnSpace.length > 1 ? await Promise.all(lowOnSpace.map(sizeOf)) : [0];
    lowOnSpace[sizes.indexOf(Math.max(...sizes))]?.stop("room");
  }

  private hasFreeSpace({ disk }: TrackedRun): boolean {
    return disk.freeBytes().every((bytes) => bytes >= this.limits.room);
  }
}
