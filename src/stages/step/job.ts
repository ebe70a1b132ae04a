import type { Agent } from "../../agents/agent.js";
import type { Step } from "../../dispatch/model/steps.js";
import type { Merged } from "../../git/commits.js";
import type { Heads } from "../../git/mirror.js";
import type { NetworkAccess } from "../../sandbox/network/access.js";
import type { OpenRepo, StageDeps } from "../deps.js";
import type { StageContext } from "../stage.js";

/** One try at one step. */
export interface Job {
  deps: StageDeps;
  context: StageContext;
  repo: OpenRepo;
  network: NetworkAccess;
  heads: Heads;
  /** The work so far, with the newest base merged in. */
  start: Merged;
  step: Step;
  /** The step's own, until it ends. */
  directory: string;
  /** A command has none. */
  agent: Agent | undefined;
  reviewer: Agent | undefined;
}
