import { LRUCache } from "lru-cache";
import type { BranchRules, CommitHost } from "../commit-host.js";

const RULES_TTL_MS = 10 * 60_000;

export function cachedBranchRules(
  read: (repo: string, branch: string, signal: AbortSignal, isNew: boolean) => Promise<BranchRules>,
): CommitHost["branchRules"] {
  const knownRules = new LRUCache<string, BranchRules>({ max: 1000, ttl: RULES_TTL_MS });
  return async (repo, branch, signal, { isNew = false, fresh = false } = {}) => {
    const key = `${repo.toLowerCase()}:${branch}`;
    const known = fresh ? undefined : knownRules.get(key);
    if (known) return known;
    const rules = await read(repo, branch, signal, isNew);
    knownRules.set(key, rules);
    return rules;
  };
}
