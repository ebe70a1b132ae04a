import type { KeyedLimit } from "../common/keyed-limit.js";
import type { Config } from "../config/schema/settings.js";
import type { RunUntrusted } from "../sandbox/process.js";
import type { SharedState } from "../store/shared-state.js";

/** What an audit depends on. It works without a tracker or Redis. */
export interface AuditDeps {
  config: Config;
  run: RunUntrusted;
  sandboxed: boolean;
  /** Each run gets an isolated network, unless its repo is configured with an open one. */
  sealed: boolean;
  /** Limits concurrent checks for each repo, since they may share a database or ports. */
  checkSlots: KeyedLimit;
  /** Keeps results between audits. */
  cache: Pick<SharedState, "get" | "set">;
  /** Newer than `config.secrets`: an agent may refresh the tokens of its login during a run. */
  knownSecrets(this: void): string[];
  redact(this: void, text: string): string;
}
