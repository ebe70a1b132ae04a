export interface AgentRequest {
  /** An auditor gets read-only tools and ignores the checkout's agent settings. */
  role: "worker" | "auditor";
  system: string;
  prompt: string;
  checkout: string;
  home: string;
  /** The `COUNTERSIGN_*` variables, and the repo's own. */
  env: Readonly<Record<string, string>>;
  /** Further paths that the agent must be able to read. */
  readable: readonly string[];
  /** A JSON Schema for the final message, for agents that can be held to one. */
  resultSchema?: object;
}

export interface AgentFailure {
  kind: "auth" | "quota" | "rate-limit" | "outage" | "crash" | "timeout";
  /** Completes a sentence about the agent, such as "exited with code 3". */
  summary: string;
  /** The end of what it printed. */
  output: string;
}

export type AgentResult = { ok: true; message: string } | { ok: false; failure: AgentFailure };

export interface Agent {
  /** Its name in the config. */
  readonly name: string;
  /** Throws only when `signal` aborts. */
  run(request: AgentRequest, signal: AbortSignal): Promise<AgentResult>;
}
