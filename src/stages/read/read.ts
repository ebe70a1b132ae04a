import { tierFor } from "../../agents/supervision/candidates.js";
import { messageOf, OutageError, RateLimitError } from "../../common/errors.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Outcome, TaskRead } from "../../dispatch/model/events.js";
import { StageError } from "../../dispatch/stage-error.js";
import { followUpsIn } from "../../platforms/follow-ups.js";
import type { IssueFacts } from "../../platforms/tracker.js";
import { readIssue } from "../current-task.js";
import type { StageDeps } from "../deps.js";
import { seenMergeOf } from "../merge/seen.js";
import { readOpenPull } from "../remote/heads.js";
import type { StageContext } from "../stage.js";
import { choosePlan } from "./choose-plan.js";

/** Fetches the issue and finds its repository. Nothing else runs until this has worked. */
export async function readTask(deps: StageDeps, { dispatch, signal }: StageContext): Promise<Outcome> {
  const facts = await readIssue(deps, dispatch, signal);
  const { issue, task, repos, triage, blockers, open, assigned, labelled } = facts;
  const repo = chooseRepo(repos, dispatch);
  const pull = await readOpenPull(deps, dispatch, signal);
  // An open pull request's base overrides the config and the repository's default.
  const base = pull?.state === "open" && repo === dispatch.target?.repo ? pull.base : undefined;
  const route =
    repo === undefined ? { candidates: repos } : await routeTo(deps, { repo, base }, triage, signal);
  const settings = repo === undefined ? undefined : deps.config.repos[repo];
  const newPlan =
    settings && "triage" in route
      ? choosePlan(deps.config, settings, dispatch, { task, labels: triage.labels, tier: route.triage.tier })
      : undefined;
  const followUp = followUpsIn(facts).at(-1);
  return {
    type: "task-read",
    editedAt: dispatch.editedAt,
    issue,
    task,
    issueState: { open, assigned, labelled },
    blockers,
    outsiderComment: followUp && { id: followUp.id, url: followUp.url, at: followUp.at },
    pullState: pull?.state,
    merged: await seenMergeOf(deps, dispatch, pull, signal),
    newPlan,
    route,
  };
}

/** A tie goes to the repository that was chosen before, or to the one that the latest reply names. */
function chooseRepo(candidates: string[], { target, replies }: Dispatch): string | undefined {
  if (candidates.length === 1) return candidates[0];
  if (target && candidates.includes(target.repo)) return target.repo;
  const reply = replies.at(-1)?.body.toLowerCase();
  const words = new Set(reply?.match(/[\w./-]*\w/g));
  const named = candidates.filter((name) => words.has(name.toLowerCase()));
  return named.length === 1 ? named[0] : undefined;
}

async function routeTo(
  deps: StageDeps,
  { repo, base }: { repo: string; base: string | undefined },
  facts: IssueFacts["triage"],
  signal: AbortSignal,
): Promise<TaskRead["route"]> {
  try {
    const { config } = deps;
    const { url, base: configured } = config.repos[repo] ?? {};
    // The host is quicker to ask than git. It is asked first, since its answer also locates the repo.
    const host = url === undefined ? deps.platforms.hostOf(repo) : undefined;
    const known = base ?? configured ?? (await host?.defaultBranch(repo, signal));
    const { settings, mirror, webUrl } = await deps.openRepo(repo, signal);
    const { confirm } = settings;
    const labels = facts.labels.map((label) => label.toLowerCase());
    const baseBranch = known ?? (await mirror.defaultBranch());
    return {
      target: { repo, webUrl, baseBranch },
      confirm:
        typeof confirm === "boolean"
          ? confirm
          : confirm.labels.some((label) => labels.includes(label.toLowerCase())),
      triage: {
        tier: tierFor(config, settings, facts),
        tierUp: settings.tierUp ?? config.tierUp,
        urgency: facts.urgency,
      },
    };
  } catch (error) {
    if (error instanceof RateLimitError || error instanceof OutageError) throw error;
    const detail = `The repository ${repo} could not be reached.`;
    throw new StageError({ fault: "repo_unreachable", detail, output: messageOf(error) }, { cause: error });
  }
}
