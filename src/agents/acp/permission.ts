import type { PermissionOption, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { AgentRequest } from "../agent.js";
import type { Grants } from "../cli/grants.js";

const READING = new Set(["read", "search", "think"]);

/** The sandbox confines a worker, so it may use any tool that is not withheld. An auditor may only read. */
export function answerPermission(
  role: AgentRequest["role"],
  toolKind: string,
  options: readonly PermissionOption[],
  grants: Grants,
): RequestPermissionResponse {
  grants.noteDenial((entry) => entry === toolKind);
  for (const kind of acceptable(role, toolKind, grants)) {
    const option = options.find((each) => each.kind === kind);
    if (option) return { outcome: { outcome: "selected", optionId: option.optionId } };
  }
  return { outcome: { outcome: "cancelled" } };
}

/** Preferred first. "Always" is avoided where it could cover more than reading, or outlast a grant. */
function acceptable(
  role: AgentRequest["role"],
  toolKind: string,
  { granted, withheld }: Grants,
): PermissionOption["kind"][] {
  if (withheld.includes(toolKind)) return ["reject_once"];
  if (granted.includes(toolKind)) return ["allow_once"];
  if (role === "worker") return ["allow_once", "allow_always"];
  return READING.has(toolKind) ? ["allow_once"] : ["reject_once", "reject_always"];
}
