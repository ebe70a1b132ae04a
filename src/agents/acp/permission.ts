import type { PermissionOption, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { AgentRequest } from "../agent.js";

const READING = new Set<string | undefined>(["read", "search", "think"]);

/** A worker may do anything, as the sandbox is its fence. An auditor may only read. */
export function answerPermission(
  role: AgentRequest["role"],
  toolKind: string | undefined,
  options: readonly PermissionOption[],
): RequestPermissionResponse {
  for (const kind of acceptable(role, toolKind)) {
    const option = options.find((each) => each.kind === kind);
    if (option) return { outcome: { outcome: "selected", optionId: option.optionId } };
  }
  return { outcome: { outcome: "cancelled" } };
}

/** Best first. An auditor is never allowed "always", which the agent may take to cover more than reading. */
function acceptable(role: AgentRequest["role"], toolKind: string | undefined): PermissionOption["kind"][] {
  if (role === "worker") return ["allow_once", "allow_always"];
  return READING.has(toolKind) ? ["allow_once"] : ["reject_once", "reject_always"];
}
