import { createHash } from "node:crypto";
import type { z } from "zod";
import type { AuditDeps } from "../deps.js";
import type { Subject } from "../subject.js";

const WEEK_MS = 7 * 24 * 60 * 60 * 1000;

/** A result that a later audit can use instead of paying for it again. */
export interface CacheEntry<Value> {
  get(): Promise<Value | null>;
  set(value: Value, ttlMs?: number): Promise<void>;
}

/**
 * The place of one result. It is found again only for the same base, the same way of running the repo's commands, and
 * the same `inputs`. `kind` ends in a version, to be raised when results come to mean something else.
 */
export function cacheEntry<Value>(
  { cache, sandboxed }: Pick<AuditDeps, "cache" | "sandboxed">,
  { base, brief, settings, log }: Subject,
  { kind, schema, inputs }: { kind: string; schema: z.ZodType<Value>; inputs: unknown[] },
): CacheEntry<Value> {
  const { setup, setupEnv, env, mounts } = settings;
  const recipe = JSON.stringify([brief.repo, sandboxed, setup, setupEnv, env, mounts, ...inputs]);
  const key = `${kind}:${base}:${createHash("sha256").update(recipe).digest("hex")}`;
  return {
    async get() {
      const text = await cache.get(key);
      return text === null ? null : schema.parse(JSON.parse(text));
    },
    async set(value, ttlMs = WEEK_MS) {
      try {
        await cache.set(key, JSON.stringify(value), ttlMs);
      } catch (error) {
        // The audit in hand has the result, and a full Redis is no reason to throw it away.
        log.warn({ err: error, kind }, "could not keep a result for later audits");
      }
    },
  };
}

/** For a command that has no Redis, and ends before anything would expire. */
export function cacheInMemory(): AuditDeps["cache"] {
  const values = new Map<string, string>();
  return {
    get: (key) => Promise.resolve(values.get(key) ?? null),
    set(key, value) {
      values.set(key, value);
      return Promise.resolve();
    },
  };
}
