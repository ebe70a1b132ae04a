import { join } from "node:path";
import type { Agent, AgentRequest, AgentResult } from "../../../src/agents/agent.js";
import type { AgentFailure } from "../../../src/dispatch/model/agent-run.js";
import { loadConfig } from "../../../src/service/config.js";
import { folderWith } from "../../config/folder.js";

export const REQUEST: AgentRequest = {
  role: "worker",
  system: "",
  prompt: "Add tax.",
  checkout: "",
  home: "",
  env: {},
  readable: [],
};
export const FINISHED: AgentResult = { ok: true, message: "Added tax." };
export const NEVER = new AbortController().signal;

/** `agent` and `repo` are further keys for the agent `one` and the repo `acme/api`. */
export async function configWith({ top = "", agent = "", repo = "", environment = {} } = {}) {
  const yaml = `
agents: { one: { kind: claude, ${agent} }, two: { kind: claude }, three: { kind: claude } }
worker: [one, two]
auditor: three
repos: { acme/api: { url: /a, ${repo} } }
${top}`;
  return loadConfig(join(await folderWith({ "countersign.yaml": yaml }), "countersign.yaml"), environment);
}

export function failure(kind: AgentFailure["kind"], resetAt?: number): AgentResult {
  return { ok: false, failure: { kind, summary: `met ${kind}`, output: "", resetAt } };
}

export function usage(inputTokens: number, usd: number | null = null) {
  return { inputTokens, cachedTokens: 0, outputTokens: 0, usd };
}

type Turn =
  AgentResult | ((request: AgentRequest, signal: AbortSignal) => AgentResult | Promise<AgentResult>);

/** Takes one turn for each run, and keeps what it was asked. */
export function scripted(...turns: Turn[]): Agent & { requests: AgentRequest[] } {
  const requests: AgentRequest[] = [];
  return {
    name: "one",
    requests,
    async run(request, signal) {
      const turn = turns[requests.push(request) - 1];
      if (!turn) throw new Error("It was run once too often.");
      return typeof turn === "function" ? turn(request, signal) : turn;
    },
  };
}
