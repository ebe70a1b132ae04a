import type { RepoConfig } from "../config/config.js";
import type { PromptVariables } from "../config/prompts.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import type { Task } from "../dispatch/issue.js";
import { tierOf } from "../dispatch/triage.js";
import { assignmentOf } from "./stage.js";
import { visibleMarkdown, withoutInvisibles } from "./visible-text.js";

export type Brief = Omit<PromptVariables, "worktreePath" | "gaps">;

type Heading = Pick<Brief, "identifier" | "url" | "repo" | "baseBranch" | "tier" | "attempt" | "maxAttempts">;

export function briefOf(dispatch: Dispatch, settings: RepoConfig): Brief {
  const { task, target } = assignmentOf(dispatch);
  const { issue, attempt, round } = dispatch;
  const { repo, baseBranch } = target;
  const heading = {
    identifier: issue.identifier,
    url: issue.url,
    repo,
    baseBranch,
    attempt,
    tier: tierOf(dispatch),
    maxAttempts: round.maxAttempts,
  };
  return briefFor(heading, task, settings, dispatch.guidance);
}

/** What both agents are told. It holds nothing that either of them wrote. */
export function briefFor(heading: Heading, task: Task, { checks }: RepoConfig, guidance = ""): Brief {
  const comments = task.remarks.map(
    ({ author, body }) =>
      `<comment author=${JSON.stringify(withoutInvisibles(author))}>\n${visibleMarkdown(body)}\n</comment>`,
  );
  const commands = Object.entries(checks).map(
    ([name, { run, cwd }]) => `- ${name}${cwd === "." ? "" : ` (in ${cwd})`}: ${run}`,
  );
  return {
    ...heading,
    title: withoutInvisibles(task.title),
    description: visibleMarkdown(task.description),
    guidance: visibleMarkdown(guidance).trim(),
    comments: comments.join("\n\n"),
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
