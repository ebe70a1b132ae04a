// A platform's descriptor is all that the rest of the program knows about it. Every command loads all the descriptors,
// so each imports its vendor's client only when a method needs it.
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Diagnosis } from "../common/diagnosis.js";
import type { Interview, Section } from "../config/init/interview.js";
import type { PlatformRules } from "../config/platforms.js";
import type { Config } from "../config/schema/settings.js";
import type { SharedState } from "../store/shared-state.js";
import type { CodeHost } from "./code-host.js";
import type { Tracker } from "./tracker.js";

/** `Settings` is its section of the config, and `Flags` are its flags of `init`. */
export interface Platform<Settings = unknown, Flags = object> extends PlatformRules<Settings> {
  /** The name under which the issue or pull request at this URL is indexed, if the URL has the platform's shape. */
  nameAt?(url: string): string | undefined;
  connect(options: ConnectOptions<Settings>): Promise<Connection>;
  workflowGuard?: WorkflowGuard;
  doctor?: PlatformDoctor<Settings>;
  init?: PlatformInit<Settings, Flags>;
}

export interface ConnectOptions<Settings> {
  config: Settings;
  /** Called at each use, because a reload can change the repos. A code host is given only its own. */
  currentConfig: () => Pick<Config, "repos" | "retention">;
  /** Only for a tracker that keeps its issues there. Throws in `doctor`. */
  redis: () => Redis;
  shared: SharedState;
  log: Logger;
}

export interface Connection {
  tracker: Tracker;
  /** Present if the platform `hostsRepos`. */
  host?: CodeHost;
}

/** A host's rule that refuses a commit which changes its CI workflows, or merely lacks a later change to them. */
export interface WorkflowGuard {
  host: string;
  folder: string;
  /** Matches what git prints. */
  refusal: RegExp;
}

export interface DiagnoseOptions<Settings> {
  config: Settings;
  /** For a code host, only its own. */
  repos: Config["repos"];
  /** Lasts for this diagnosis. */
  shared: SharedState;
  /** The service's own state. Absent if Redis cannot be reached. */
  stored: SharedState | undefined;
  log: Logger;
  signal: AbortSignal;
}

interface PlatformDoctor<Settings> {
  /** Makes no writes. */
  diagnose(options: DiagnoseOptions<Settings>): Promise<Diagnosis[]>;
  /** What else to check if no webhook has come. */
  webhookAdvice?(config: Settings): string | undefined;
}

export interface Remote {
  /** Without the credentials that an HTTP URL may have had. */
  url: string;
  /** Null for a path. */
  host: string | null;
  /** The last two parts of its path. */
  name: string | null;
}

export interface InitTarget {
  repo: string;
  /** That of the clone that `init` runs in. */
  remote: Remote | null;
  publicUrl: string | undefined;
}

export interface PlatformAnswers {
  section: Section;
  /** The line above the section, without its `#`. */
  comment: string;
  /** The platform's key under the repo. */
  route?: Section;
  /** How to dispatch the first issue. */
  firstStep: string;
  /** Makes the writes on the platform, once every question is answered. Gives the steps that are left for a person. */
  finish?(this: void): Promise<string[]>;
}

interface PlatformInit<Settings, Flags> {
  /** In Commander's syntax. The flag that is named after the platform chooses it. */
  flags: { flags: string; description: string; choices?: string[] }[];
  /** The arguments of examples for `init --help`. */
  examples: string[];
  /** Undefined if the platform is not wanted. */
  ask(interview: Interview<Flags>, target: InitTarget): Promise<PlatformAnswers | undefined>;
  /** For a code host: the host name in its repos' remotes. */
  hostname?(config: Settings): string;
  /** For `init --add`. A code host is asked only about a repo of its own. `isOnly` is true if there is no other tracker. */
  askToAdd(
    interview: Interview<Flags>,
    target: InitTarget & { config: Settings; isOnly: boolean },
  ): Promise<Pick<PlatformAnswers, "route" | "finish">>;
}
