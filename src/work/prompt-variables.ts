import type { RepoConfig } from "../config/config.js";
import type { PromptVariables } from "../config/prompts.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import { assignmentOf } from "./stage.js";

export type Brief = Omit<PromptVariables, "worktreePath" | "gaps">;

/** What both agents are told. It holds nothing that either of them wrote. */
export function briefOf(dispatch: Dispatch, { checks }: RepoConfig): Brief {
  const { task, target } = assignmentOf(dispatch);
  const comments = task.remarks.map(
    ({ author, body }) => `<comment author=${JSON.stringify(author)}>\n${body}\n</comment>`,
  );
  const commands = Object.entries(checks).map(
    ([name, { run, cwd }]) => `- ${name}${cwd === "." ? "" : ` (in ${cwd})`}: ${run}`,
  );
  return {
    identifier: dispatch.issue.identifier,
    url: dispatch.issue.url,
    title: task.title,
    description: task.description,
    comments: comments.join("\n\n"),
    repo: target.repo,
    baseBranch: target.baseBranch,
    tier: "medium",
    attempt: dispatch.attempt,
    maxAttempts: dispatch.round.maxAttempts,
    checks: commands.join("\n"),
  };
}

export function agentEnv(role: string, step: string, brief: Brief): Record<string, string> {
  return {
    COUNTERSIGN_ROLE: role,
    COUNTERSIGN_ISSUE: brief.identifier,
    COUNTERSIGN_ATTEMPT: String(brief.attempt),
    COUNTERSIGN_STEP: step,
  };
}
