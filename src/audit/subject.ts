import type { Logger } from "pino";
import type { RepoConfig } from "../config/config.js";
import type { Brief } from "../work/prompt-variables.js";
import type { Repository } from "../workspace/repository.js";

/** One commit to audit, and the base that it is judged against. */
export interface Subject {
  repo: Repository;
  settings: RepoConfig;
  base: string;
  commit: string;
  branch: string;
  brief: Brief;
  /** An empty directory that is the audit's until it ends. */
  directory: string;
  log: Logger;
}
