import { z } from "zod";
import { PermanentError } from "../../../common/errors.js";
import type { Issue } from "../../../dispatch/model/issue.js";
import { createOnce, writeKeyOf } from "../../forge/create-once.js";
import { fileOnce } from "../../forge/file-once.js";
import { markerFor, markerOf, withMarker } from "../../forge/marker.js";
import { addressOf, sameName, splitRepo } from "../../forge/names.js";
import { markRead } from "../../forge/sweep.js";
import type { IssueDraft } from "../../tracker.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { listDependencies, pathOf, sinceQuery } from "./requests.js";
import { giteaIssueSchema, issueOf } from "./shapes.js";

const LABEL_COLOUR = "#ededed";

/** Gitea has no sub-issues, so `parent` is not linked. */
export async function createIssue(context: GiteaContext, draft: IssueDraft): Promise<Issue> {
  const issue = await fileOnce(context, `gitea:issue:${draft.key}`, {
    find: (since) => findFiled(context, draft, since),
    file: () => file(context, draft),
  });
  await markRead(context, issue);
  // The dispatching label would pass for a request by the token's user.
  for (const name of draft.labels ?? [])
    if (!sameName(name, context.config.label)) await addLabel(context, issue, name);
  for (const blocker of draft.blockedBy ?? []) await addBlocker(context, issue, blocker);
  return issue;
}

async function file({ api }: GiteaContext, { repo, key, title, description }: IssueDraft): Promise<Issue> {
  const fields = { title, body: withMarker(description, markerFor(key)) };
  return issueOf(
    await api.call(giteaIssueSchema, ({ repos }) => repos.issueCreateIssue(...ownerAndRepo(repo), fields)),
  );
}

/** Anyone can type a marker, so the author must match too. */
async function findFiled(
  { api, bot }: GiteaContext,
  draft: IssueDraft,
  since: number,
): Promise<Issue | null> {
  const { id, login } = await bot();
  const query = { state: "all", type: "issues", created_by: login, ...sinceQuery(since) } as const;
  const issues = await api.list(giteaIssueSchema, ({ repos }, paging) =>
    repos.issueListIssues(...ownerAndRepo(draft.repo), { ...query, ...paging }),
  );
  const filed = issues.find(({ user, body }) => user?.id === id && markerOf(body) === markerFor(draft.key));
  return filed ? issueOf(filed) : null;
}

/** Gitea skips a name that neither the repo nor its organisation has a label for, so that label is created. */
function addLabel(context: GiteaContext, issue: Issue, name: string): Promise<void> {
  const { api } = context;
  const [owner, repo, number] = pathOf(issue);
  const labelSchema = z.object({ name: z.string() });
  async function add(): Promise<boolean> {
    const labels = await api.call(z.array(labelSchema).nullable(), ({ repos }) =>
      repos.issueAddLabel(owner, repo, number, { labels: [name] }),
    );
    return labels?.some((label) => sameName(label.name, name)) ?? false;
  }
  return createOnce(context, writeKeyOf(issue, `label:${name}`), {
    exists: add,
    async create() {
      await api.call(labelSchema, ({ repos }) =>
        repos.issueCreateLabel(owner, repo, { name, color: LABEL_COLOUR }),
      );
      await add();
    },
  });
}

function addBlocker(context: GiteaContext, issue: Issue, blocker: Issue): Promise<void> {
  const [owner, repo, number] = pathOf(issue);
  const address = addressOf(blocker);
  const fields = { ...splitRepo(address.repo), index: address.number };
  return createOnce(context, writeKeyOf(issue, `blocker:${blocker.id}`), {
    async exists() {
      const dependencies = await listDependencies(context, issue);
      if (dependencies) return dependencies.some(({ id }) => String(id) === blocker.id);
      throw new PermanentError(
        `Gitea could not link ${blocker.identifier} to ${issue.identifier}: the issue is gone, or the repo has issue dependencies turned off. Turn them on in its settings, or do the work in one issue.`,
      );
    },
    create: () =>
      context.api.call(z.unknown(), ({ repos }) =>
        repos.issueCreateIssueDependencies(owner, repo, String(number), fields),
      ),
  });
}
