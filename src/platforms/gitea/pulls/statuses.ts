import { z } from "zod";
import type { FailedCheck } from "../../code-host.js";
import { createOnce } from "../../forge/create-once.js";
import { clip, STATUS_CONTEXT } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";

const LONGEST_DESCRIPTION = 255;
/** Gitea Actions reports a cancelled job as a failure with this description. */
const CANCELLED = "Has been cancelled";

const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});
type CommitStatus = z.infer<typeof statusSchema>;

/** The log is the description, because only a repo's owner may list the Actions jobs to find the one with the log. */
export async function failedChecks(context: GiteaContext, repo: string, ref: string): Promise<FailedCheck[]> {
  const newest = await nullOnStatus([404], newestStatuses(context, repo, ref));
  return [...(newest?.values() ?? [])]
    .filter(({ status, description }) => ["failure", "error"].includes(status) && description !== CANCELLED)
    .filter((status) => status.context !== STATUS_CONTEXT)
    .map(({ id, context: name, description, target_url: url }) => ({
      name,
      // The link of an Actions job is only a path.
      url: url.startsWith("/") ? new URL(context.config.url).origin + url : url || null,
      result: `status-${id}`,
      log: () => Promise.resolve(description),
    }));
}

export function markAudited(
  context: GiteaContext,
  audit: Record<"repo" | "commit" | "description" | "url" | "state", string>,
  isNew: boolean,
): Promise<void> {
  const { repo, commit, url, state } = audit;
  const description = clip(audit.description, LONGEST_DESCRIPTION).trim();
  const status = { context: STATUS_CONTEXT, state, description, target_url: url };
  return createOnce(context, `gitea:audited:${repo.toLowerCase()}:${commit}:${url}:${state}:${description}`, {
    async exists() {
      const latest = isNew ? undefined : (await newestStatuses(context, repo, commit)).get(STATUS_CONTEXT);
      return latest?.status === state && latest.description === description && latest.target_url === url;
    },
    create: () =>
      context.api.call(statusSchema, ({ repos }) =>
        repos.repoCreateStatus(...ownerAndRepo(repo), commit, status),
      ),
  });
}

/** By context. Gitea's combined status would be shorter, but it sends no link to its next page. */
export async function newestStatuses(
  { api }: GiteaContext,
  repo: string,
  ref: string,
): Promise<Map<string, CommitStatus>> {
  const all = await api.list(statusSchema, ({ repos }, paging) =>
    repos.repoListStatusesByRef(...ownerAndRepo(repo), encodeURIComponent(ref), {
      sort: "highestindex",
      ...paging,
    }),
  );
  return new Map(all.toSorted((one, other) => one.id - other.id).map((status) => [status.context, status]));
}
