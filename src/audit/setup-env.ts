import { type Finding, setupApprovalOf } from "../dispatch/model/audit-report.js";
import type { Change } from "./change/change.js";
import { observationOf } from "./findings/index.js";

/** Asks a person to let the setup run a commit's code with `setupEnv`. No setting waives it. */
export function setupEnvFinding({ files }: Change, commit: string): Finding {
  const observation = observationOf({
    kind: "needs_setup_env",
    summary:
      "The setup fails on this change without `setupEnv`, which code that a worker has changed gets only with an approval. " +
      "Approve only if its output shows that it lacked them: whatever it runs of this commit could then read those secrets.",
    needsPerson: true,
    places: files.map((file) => ({ file })),
  });
  return {
    id: "F1",
    ...observation,
    digest: setupApprovalOf(commit),
    approval: "pending",
    justified: null,
    note: null,
  };
}
