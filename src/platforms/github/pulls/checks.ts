import { z } from "zod";
import type { FailedCheck } from "../../code-host.js";
import { listWithEtag } from "../api/conditional-reads.js";
import { download, readEnd } from "../api/download.js";
import { nullOnStatus } from "../api/errors.js";
import type { GitHubContext } from "../context.js";
import { isFailure, STATUS_CONTEXT } from "../names.js";

/** The permission was not granted, or the thing is gone. */
const UNAVAILABLE = [403, 404, 410, 422];
const LOG_STAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm;

const runSchema = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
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
  statuses: z.array(z.object({ context: z.string(), state: z.string(), description: z.string().nullable() })),
});

/** Check runs and commit statuses are separate systems. Both lists hold only the latest result under each name. */
export async function failedChecks(
  context: GitHubContext,
  repo: string,
  ref: string,
): Promise<FailedCheck[]> {
  async function list<Page, Item>(
    what: string,
    reply: z.ZodType<Page>,
    itemsOf: (page: Page) => Item[],
  ): Promise<Item[]> {
    const request = { route: `GET /repos/{owner}/{repo}/commits/{ref}/${what}`, params: { ref }, reply };
    return (await nullOnStatus(UNAVAILABLE, listWithEtag(context, repo, request, itemsOf))) ?? [];
  }

  const runs = await list("check-runs", runsSchema, (page) => page.check_runs);
  const statuses = await list("status", statusesSchema, (page) => page.statuses);
  return [
    ...runs
      .filter(({ conclusion }) => isFailure(conclusion))
      .map(({ id, name, app }) => ({
        name,
        log: async () =>
          (app?.slug === "github-actions" && (await readJobLog(context, repo, id))) ||
          readOutput(context, repo, id),
      })),
    ...statuses
      .filter((status) => isFailure(status.state) && status.context !== STATUS_CONTEXT)
      .map((status) => ({ name: status.context, log: () => Promise.resolve(status.description ?? "") })),
  ];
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
  return body && ((await readEnd(body))?.replaceAll(LOG_STAMP, "") ?? null);
}

async function readOutput({ api }: GitHubContext, repo: string, id: number): Promise<string> {
  const request = { route: "GET /repos/{owner}/{repo}/check-runs/{id}", params: { id }, reply: outputSchema };
  const { title, summary, text } = (await nullOnStatus(UNAVAILABLE, api.call(repo, request)))?.output ?? {};
  return [title, summary, text].filter(Boolean).join("\n\n");
}
