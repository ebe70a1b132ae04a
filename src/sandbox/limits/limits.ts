import { formatSize } from "../../common/units.js";

/** Limits on one run, including its child processes. */
export interface RunLimits {
  memory: number;
  /** The total for the checkout, home and temporary files. */
  disk: number;
  processes: number;
  /** The space that must stay free on those disks, whichever run fills them. */
  room: number;
}

export const MOST_PROCESSES = 2000;
/** A limit on threads too, since each takes a process id from the machine. */
export const THREADS_PER_PROCESS = 10;

/** Completes "was stopped, as …". */
export function describeExcess(limit: keyof RunLimits, most: number): string {
  switch (limit) {
    case "memory":
      return `it used more than ${formatSize(most)} of memory (limits.memory)`;
    case "disk":
      return `its files took more than ${formatSize(most)} (limits.disk)`;
    case "processes":
      return `it had more than ${most} processes, or ${most * THREADS_PER_PROCESS} threads`;
    case "room":
      return `its files were the largest on a disk with less than ${formatSize(most)} free (limits.freeDiskMb)`;
  }
}
