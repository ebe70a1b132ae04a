import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { keys } from "./keys.js";

export type UpdateKind = "change" | "transcript";

/** A null id means that updates to any dispatch may have been missed. */
export type UpdateListener = (kind: UpdateKind, dispatchId: string | null) => void;

/** Returns `subscribe`, which returns `unsubscribe`. Listeners share one connection, open only while there are any. */
export function createUpdateFeed(redis: Redis, log: Logger): (listener: UpdateListener) => () => void {
  const listeners = new Set<UpdateListener>();
  let subscriber: Redis | undefined;

  function emit(kind: UpdateKind, dispatchId: string | null): void {
    for (const listener of listeners) listener(kind, dispatchId);
  }

  function subscribe(): Redis {
    const connection = redis.duplicate({ autoResubscribe: false, commandTimeout: undefined });
    const note = (error: unknown): void => log.debug({ err: error }, "lost the dashboard's subscription");
    connection.on("error", note);
    connection.on("message", (channel: string, dispatchId: string) =>
      emit(channel === keys.changes ? "change" : "transcript", dispatchId),
    );
    connection.on("ready", () => {
      connection.subscribe(keys.changes, keys.transcriptUpdates).then(() => {
        emit("change", null);
        emit("transcript", null);
      }, note);
    });
    return connection;
  }

  return (listener) => {
    listeners.add(listener);
    subscriber ??= subscribe();
    return () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      subscriber?.disconnect();
      subscriber = undefined;
    };
  };
}
