import type { KeyedLimit } from "../common/keyed-limit.js";
import type { Config } from "../config/schema/settings.js";
import type { RunUntrusted } from "../sandbox/process.js";
import type { SharedState } from "../store/shared-state.js";

/** All that an audit needs. It needs no tracker and no Redis. */
export interface AuditDeps {
  config: Config;
  run: RunUntrusted;
  sandboxed: boolean;
  /** Runs have networks of their own, unless their repo's is open. */
  sealed: boolean;
  /** Keyed by repo, since its suites may share a database, or ports on an open network. */
  checkSlots: KeyedLimit;
  /** Keeps results between audits. */
  cache: Pick<SharedState, "get" | "set">;
  /** Newer than `config.secrets`: an agent may refresh the tokens of its login during a run. */
  knownSecrets(this: void): string[];
  redact(this: void, text: string): string;
}
