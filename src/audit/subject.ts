import type { Logger } from "pino";
import type { Agent } from "../agents/agent.js";
import type { Attachments, Brief } from "../agents/prompt/brief.js";
import type { Track } from "../common/track.js";
import type { RepoConfig } from "../config/schema/settings.js";
import type { LeftOut } from "../dispatch/model/audit-report.js";
import type { Exam } from "../dispatch/model/evidence.js";
import type { Mirror } from "../git/mirror/mirror.js";
import type { NetworkAccess } from "../sandbox/network/access.js";

/** One commit to audit, and the base that it is judged against. */
export interface Subject {
  repo: Mirror;
  settings: RepoConfig;
  network: NetworkAccess;
  base: string;
  commit: string;
  branch: string;
  brief: Brief;
  /** The worker's changes that could not be committed. */
  leftOut?: LeftOut[];
  /** Called only once the checks have passed, so that none of the change's code runs after the download. */
  fetchAttachments?: (folder: string) => Promise<Attachments>;
  /** Gives the exam for this task, once it is written. Called only after the checks have passed. Unset without an examiner. */
  exam?: () => Promise<Exam>;
  /** Every one of them must pass the change. With none, the audit ends after the knock-outs, and is never a pass. */
  auditors: Agent[];
  /** The digests of the findings that a person has approved. */
  approvals: string[];
  /** Why the previous verdict on this commit could not be read. */
  lastProblem: string | null;
  /** An empty scratch directory for this audit. */
  directory: string;
  log: Logger;
  track: Track;
}
