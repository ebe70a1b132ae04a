import type { Closers } from "../../src/service/closers.js";
import type { Report } from "./report.js";

/** What one run of one benchmark is given. */
export interface Trial {
  report: Report;
  closers: Closers;
  /** A count or a duration, shrunk by `--size`. */
  sized(this: void, full: number): number;
  agentShare: number;
  /** The folder for CPU profiles. */
  profile: string | undefined;
}
