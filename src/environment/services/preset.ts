import type { UntrustedProcess } from "../../sandbox/process.js";

/** Where a preset listens. */
export interface PresetAddress {
  port: number;
  /** Set on the machine's own loopback, which other checkouts can reach too. */
  password?: string;
}

/** How to start one preset. It keeps its data in `TMPDIR`, which is removed even if the node is killed. */
export interface PresetLaunch extends Pick<UntrustedProcess, "argv" | "env" | "readable" | "stdin"> {
  /** Matches the line of output that says that the server can be used. */
  readyLine: RegExp;
  url: string;
  /** The variables that clients usually read. */
  variables: Record<string, string>;
}
