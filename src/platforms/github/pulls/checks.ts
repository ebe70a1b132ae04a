import { z } from "zod";
import type { FailedCheck } from "../../code-host.js";
import { download } from "../../forge/download.js";
import type { CheckState } from "../../forge/merge-facts.js";
import { STATUS_CONTEXT } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { listWithEtag } from "../api/conditional-reads.js";
import type { GitHubContext } from "../context.js";
import { isFailure } from "../names.js";
import { excerptOfJobLog } from "./job-log.js";

/** The permission was not granted, or the thing is gone. */
const UNAVAILABLE = [403, 404, 410, 422];
const TIMED_OUT = /^The job .*has exceeded the maximum execution time/;
/** A commit status has no `action_required`, so a deployment that waits for a person reports a failure. */
const AWAITS_PERSON = /^authori[sz]ation required\b/i;
const PASSED = ["success", "neutral", "skipped"];

const runSchema = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullish(),
  app: z.object({ slug: z.string().optional() }).nullable(),
});
const runsSchema = z.object({ check_runs: z.array(runSchema) });
const outputSchema = z.object({
  output: z.object({
    title: z.string().nullable(),
    summary: z.string().nullable(),
    text: z.string().nullable(),
  }),
});
const statusesSchema = z.object({
  statuses: z.array(
    z.object({
      id: z.number(),
      context: z.string(),
      state: z.string(),
      description: z.string().nullable(),
      target_url: z.string().nullish(),
    }),
  ),
});
const annotationsSchema = z.array(z.object({ message: z.string().nullable() }));

/**
 * Check runs and commit statuses are separate systems. The list of statuses holds the latest under each name. The list
 * of runs holds one for each name in each suite, and every event that starts a workflow makes another suite.
 */
async function newestResults(
  context: GitHubContext,
  repo: string,
  ref: string,
): Promise<{
  runs: z.infer<typeof runSchema>[];
  statuses: z.infer<typeof statusesSchema>["statuses"];
  isComplete: boolean;
}> {
  function list<Page, Item>(
    what: string,
    reply: z.ZodType<Page>,
    itemsOf: (page: Page) => Item[],
  ): Promise<Item[] | null> {
    const request = { route: `GET /repos/{owner}/{repo}/commits/{ref}/${what}`, params: { ref }, reply };
    return nullOnStatus(UNAVAILABLE, listWithEtag(context, repo, request, itemsOf));
  }

  const runs = await list("check-runs", runsSchema, (page) => page.check_runs);
  const statuses = await list("status", statusesSchema, (page) => page.statuses);
  const newest = new Map(runs?.toSorted((one, other) => one.id - other.id).map((run) => [run.name, run]));
  return {
    runs: [...newest.values()],
    statuses: statuses ?? [],
    isComplete: runs !== null && statuses !== null,
  };
}

/** `isComplete` is false if the credential cannot read one of the two systems. */
export async function readCheckStates(
  context: GitHubContext,
  repo: string,
  commit: string,
): Promise<{ checks: [string, CheckState][]; isComplete: boolean }> {
  const { runs, statuses, isComplete } = await newestResults(context, repo, commit);
  const checks = [
    ...runs.map(({ name, conclusion }): [string, CheckState] => [name, stateOf(conclusion)]),
    ...statuses.map(({ context: name, state }): [string, CheckState] => [name, stateOf(state)]),
  ];
  return { checks, isComplete };
}

function stateOf(result: string | null): CheckState {
  if (isFailure(result) || result === "cancelled") return "failing";
  return PASSED.includes(result ?? "") ? "passed" : "pending";
}

export async function failedChecks(
  context: GitHubContext,
  repo: string,
  ref: string,
): Promise<FailedCheck[]> {
  const { runs, statuses } = await newestResults(context, repo, ref);
  const failed: FailedCheck[] = [];
  for (const { id, name, conclusion, app, html_url: url } of runs) {
    const isJob = app?.slug === "github-actions";
    const timeout = isJob && conclusion === "cancelled" ? await readTimeout(context, repo, id) : undefined;
    if (!isFailure(conclusion) && !timeout) continue;
    const log = async (): Promise<string> => {
      const text = (isJob && (await readJobLog(context, repo, id))) || (await readOutput(context, repo, id));
      return [text, timeout].filter(Boolean).join("\n\n");
    };
    failed.push({ name, url: url ?? null, result: `run-${id}`, log });
  }
  for (const { id, context: name, state, description, target_url: url } of statuses) {
    if (!isFailure(state) || name === STATUS_CONTEXT || AWAITS_PERSON.test(description ?? "")) continue;
    failed.push({
      name,
      url: url ?? null,
      result: `status-${id}`,
      log: () => Promise.resolve(description ?? ""),
    });
  }
  return failed;
}

/** Only an annotation tells a job that ran past its `timeout-minutes` from one that was cancelled for another reason. */
async function readTimeout(context: GitHubContext, repo: string, id: number): Promise<string | undefined> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{id}/annotations";
  const request = { route, params: { id }, reply: annotationsSchema };
  const annotations = await nullOnStatus(
    UNAVAILABLE,
    listWithEtag(context, repo, request, (page) => page),
  );
  return annotations?.map(({ message }) => message ?? "").find((message) => TIMED_OUT.test(message));
}

/** An Actions job has the id of its check run. */
async function readJobLog(
  { api, config, signal }: GitHubContext,
  repo: string,
  id: number,
): Promise<string | null> {
  const route = "GET /repos/{owner}/{repo}/actions/jobs/{id}/logs";
  const request = { route, params: { id }, reply: z.unknown(), redirect: "manual" } as const;
  const location = (await nullOnStatus(UNAVAILABLE, api.ask(repo, request)))?.location;
  if (!location) return null;
  const body = await nullOnStatus(UNAVAILABLE, download(new URL(location, config.apiUrl), null, signal));
  return body && excerptOfJobLog(body);
}

async function readOutput({ api }: GitHubContext, repo: string, id: number): Promise<string> {
  const request = { route: "GET /repos/{owner}/{repo}/check-runs/{id}", params: { id }, reply: outputSchema };
  const { title, summary, text } = (await nullOnStatus(UNAVAILABLE, api.call(repo, request)))?.output ?? {};
  return [title, summary, text].filter(Boolean).join("\n\n");
}
