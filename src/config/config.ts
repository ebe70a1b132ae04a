import type { State } from "../dispatch/states.js";

// Paths are absolute, durations are in milliseconds, and defaults are filled in.

export interface GitHubConfig {
  webhookSecret: string;
  token?: string;
  app?: { id: number; privateKey: string };
  assignee?: string;
  label: string;
  apiUrl: string;
  writesPerMinute: number;
  writesPerHour: number;
}

export interface LinearConfig {
  webhookSecret: string;
  apiKey?: string;
  oauth?: { clientId: string; clientSecret: string };
  apiUrl: string;
}

export interface CheckConfig {
  run: string;
  /** Relative to the checkout. */
  cwd: string;
  paths?: string[];
  /** Paths or globs, relative to `cwd`. */
  junit?: string[];
}

export interface RepoConfig {
  url?: string;
  base?: string;
  linear: { teams: string[]; projects: string[]; labels: string[] };
  setup?: string;
  teardown?: string;
  env: Record<string, string>;
  setupEnv: Record<string, string>;
  mounts: string[];
  checks: Record<string, CheckConfig>;
}

interface AgentBase {
  env: Record<string, string>;
  mounts: string[];
}
export type AgentConfig =
  | (AgentBase & { kind: "claude"; model?: string; command?: [string, ...string[]]; args: string[] })
  | (AgentBase & { kind: "command"; command: [string, ...string[]] });

export type ChannelConfig =
  { kind: "slack"; url: string; on: State[] } | { kind: "webhook"; url: string; secret: string; on: State[] };

export type SandboxConfig = "auto" | "bubblewrap" | "off" | { wrapper: [string, ...string[]] };

export interface Config {
  /** The file that this was read from. */
  file: string;
  server: { host: string; port: number; publicUrl?: string; token?: string };
  redis?: string;
  dataDir: string;
  prompts?: string;
  github?: GitHubConfig;
  linear?: LinearConfig;
  repos: Record<string, RepoConfig>;
  agents: Record<string, AgentConfig>;
  worker: string;
  auditor: string;
  limits: {
    reworks: number;
    concurrency: number;
    checks: number;
    retryDelay: number;
    run: number;
    silence: number;
    lease: number;
    sweep: number;
  };
  sandbox: SandboxConfig;
  notify: ChannelConfig[];
}
