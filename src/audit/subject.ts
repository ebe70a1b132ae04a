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
  /** The digests of the findings that a person has approved. */
  approvals: string[];
  /** Why an earlier auditor's verdict on it could not be read. */
  lastProblem: string | null;
  /** An empty directory that is the audit's until it ends. */
  directory: string;
  log: Logger;
}
