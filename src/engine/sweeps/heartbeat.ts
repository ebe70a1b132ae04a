import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { forgetDeadNodes, recordHeartbeat, removeNode } from "../../store/nodes.js";
import type { Services } from "../services.js";

const HEARTBEAT_MS = 10_000;
export const SILENT_AFTER_MS = 3 * HEARTBEAT_MS;

/** Keeps this node in the list of nodes, which is only for display. Returns the function that removes it. */
export function startHeartbeat({ config, redis, log }: Services, role: string): () => Promise<void> {
  const self = {
    id: randomUUID(),
    host: hostname(),
    pid: process.pid,
    role,
    concurrency: role === "web" ? 0 : config.limits.concurrency,
    startedAt: Date.now(),
  };
  const note = (error: unknown): void => log.debug({ err: error }, "could not update the list of nodes");

  function beat(): void {
    const seenAt = Date.now();
    Promise.all([
      recordHeartbeat(redis, { ...self, memoryBytes: process.memoryUsage.rss(), seenAt }),
      forgetDeadNodes(redis, seenAt),
    ]).catch(note);
  }

  beat();
  const timer = setInterval(beat, HEARTBEAT_MS);
  return async () => {
    clearInterval(timer);
    await removeNode(redis, self.id).catch(note);
  };
}
