// A connection that does not go through the gateway fails without its knowledge. The kernel counts those.
import { closeSync, openSync, readFileSync } from "node:fs";

export interface DeadEnds {
  /** It tried an outside address, or DNS, by itself. */
  bypassed: boolean;
  /** It tried a port of its own loopback on which nothing was listening. */
  closedPort: boolean;
}

/** Call it while the sandbox that `leader` started is waiting, and the result once, after its end. */
export function watchDeadEnds(leader: number): () => DeadEnds {
  const file = openCounters(leader);
  return () => {
    const table = file === undefined ? "" : readFileSync(file, "utf8");
    if (file !== undefined) closeSync(file);
    return {
      bypassed: counter(table, "Ip", "OutNoRoutes") + counter(table, "Udp", "NoPorts") > 0,
      closedPort: counter(table, "Tcp", "AttemptFails") > 0,
    };
  };
}

/** The open file keeps the network, and so its counters, after its last process has gone. */
function openCounters(leader: number): number | undefined {
  try {
    const [inside] = readFileSync(`/proc/${leader}/task/${leader}/children`, "utf8").split(" ");
    return openSync(`/proc/${inside}/net/snmp`, "r");
  } catch {
    // The run has been killed, or the kernel keeps no list of children. Only a hint is lost.
    return undefined;
  }
}

/** Each protocol has a line of names, and then a line of values. */
function counter(table: string, protocol: string, name: string): number {
  const [names = [], values = []] = table
    .split("\n")
    .filter((line) => line.startsWith(`${protocol}:`))
    .map((line) => line.split(" "));
  return Number(values[names.indexOf(name)] ?? 0);
}
