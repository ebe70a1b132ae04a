import { createHash } from "node:crypto";
import type { z } from "zod";
import type { AuditDeps } from "../deps.js";
import type { Subject } from "../subject.js";

const WEEK_MS = 7 * 24 * 60 * 60 * 1000;

/** A result that a later audit can reuse. */
export interface CacheEntry<Value> {
  get(): Promise<Value | null>;
  set(value: Value, ttlMs?: number): Promise<void>;
}

/**
 * The cache key covers the base, the settings that affect how the repo's commands run, and
 * `inputs`. `kind` ends in a version: raise it when the meaning of the results changes.
 */
export function cacheEntry<Value>(
  { cache, sandboxed }: Pick<AuditDeps, "cache" | "sandboxed">,
  { base, brief, settings, log }: Subject,
  { kind, schema, inputs }: { kind: string; schema: z.ZodType<Value>; inputs: unknown[] },
): CacheEntry<Value> {
  const { install, setup, setupEnv, env, mounts } = settings;
  // The order matters, since the first service of a preset gets the usual variables.
  const services = Object.entries(settings.services);
  const recipe = JSON.stringify([
    brief.repo,
    sandboxed,
    install,
    setup,
    setupEnv,
    env,
    mounts,
    services,
    ...inputs,
  ]);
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
        // This audit already has the result, so a full Redis must not fail it.
        log.warn({ err: error, kind }, "could not cache a result for later audits");
      }
    },
  };
}

/** For CLI commands, which have no Redis and end before an entry would expire. */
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
