import { availableParallelism, cpus, loadavg, totalmem } from "node:os";

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const load = `load ${loadavg()[0]?.toFixed(1)}`;
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, Node ${process.versions.node}, ${load}`;
}
