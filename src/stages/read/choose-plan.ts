import type { Config, RepoConfig } from "../../config/schema/settings.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { TaskRead } from "../../dispatch/model/events.js";
import type { Task } from "../../dispatch/model/issue.js";
import type { Tier } from "../../dispatch/model/triage.js";

const RISKS: [string, RegExp][] = [
  ["a migration", /\bmigrat(?:e|es|ion|ions|ing)\b|\bbackfill/i],
  ["a deploy", /\bdeploy|\broll ?out\b/i],
  [
    "a deletion",
    /\b(?:delete|deletion|drop|purge|truncate|wipe)\b[^.\n]{0,60}\b(?:tables?|columns?|data|databases?|records?|rows?|accounts?|users?|buckets?)\b/i,
  ],
];

interface PlanFacts {
  task: Task;
  labels: string[];
  tier: Tier;
}

/** A requested plan wins. Otherwise, work that has not begun goes by its labels, then by the `plan` setting. */
export function choosePlan(
  config: Config,
  repo: RepoConfig,
  dispatch: Dispatch,
  facts: PlanFacts,
): TaskRead["newPlan"] {
  const { requestedPlan } = dispatch;
  const approval = repo.planApproval ?? config.planApproval ?? false;
  const planned = (why: string): TaskRead["newPlan"] => ({
    plan: { workflow: null, why, approval, split: requestedPlan?.split ?? false },
  });
  const workflow = (name: string, why: string): TaskRead["newPlan"] =>
    config.resolvedWorkflows[name] && {
      plan: { workflow: name, why, approval: false, split: false },
      steps: config.resolvedWorkflows[name].steps,
    };

  if (requestedPlan)
    return requestedPlan.workflow === null
      ? planned("A person asked for a plan.")
      : workflow(requestedPlan.workflow, "A person chose it.");
  if (dispatch.plan || dispatch.checkpoint || dispatch.delivery) return undefined;
  for (const [name, { labels }] of Object.entries(config.resolvedWorkflows)) {
    const label = [...labels, `workflow:${name}`].find((own) =>
      facts.labels.some((other) => other.toLowerCase() === own.toLowerCase()),
    );
    if (label !== undefined) return workflow(name, `The issue has the label ${label}.`);
  }
  const policy = repo.plan ?? config.plan ?? "never";
  const why = policy === "always" ? "Every issue here is planned." : policy === "auto" && reasonToPlan(facts);
  return why ? planned(why) : undefined;
}

function reasonToPlan({ task, labels, tier }: PlanFacts): string | undefined {
  if (tier === "large") return "The issue is large.";
  const [risk] =
    RISKS.find(([, words]) => words.test([task.title, task.description, ...labels].join("\n"))) ?? [];
  return risk && `The issue involves ${risk}.`;
}
