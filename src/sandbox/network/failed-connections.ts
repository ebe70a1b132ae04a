// The gateway never sees connections that bypass it. The kernel's counters show their failures.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";

export interface FailedConnections {
  /** The run tried to reach an outside address or DNS directly. */
  bypassed: boolean;
  /** The run tried a port on its own loopback where nothing was listening. */
  closedPort: boolean;
}

/** Call before the sandbox starts its program. Call the returned function once, after the run ends. */
export function watchFailedConnections(leader: number): () => FailedConnections {
  const file = openCounters(leader);
  // In a shared network, earlier runs have added to the counters.
  const before = readCounters(file);
  return () => {
    const after = readCounters(file);
    const rose = (protocol: string, name: string): boolean =>
      counter(after, protocol, name) > counter(before, protocol, name);
    if (file !== undefined) closeSync(file);
    return {
      bypassed: rose("Ip", "OutNoRoutes") || rose("Udp", "NoPorts"),
      closedPort: rose("Tcp", "AttemptFails"),
    };
  };
}

/** The open file keeps the network namespace and its counters alive after the last process exits. */
function openCounters(leader: number): number | undefined {
  try {
    const [inside] = readFileSync(`/proc/${leader}/task/${leader}/children`, "utf8").split(" ");
    return openSync(`/proc/${inside}/net/snmp`, "r");
  } catch {
    // The run has been killed, or the kernel keeps no list of children. Only a hint is lost.
    return undefined;
  }
}

function readCounters(file: number | undefined): string {
  if (file === undefined) return "";
  const buffer = Buffer.alloc(16 * 1024);
  return buffer.toString("utf8", 0, readSync(file, buffer, { position: 0 }));
}

/** Each protocol has a line of names, and then a line of values. */
function counter(table: string, protocol: string, name: string): number {
  const [names = [], values = []] = table
    .split("\n")
    .filter((line) => line.startsWith(`${protocol}:`))
    .map((line) => line.split(" "));
  return Number(values[names.indexOf(name)] ?? 0);
}
