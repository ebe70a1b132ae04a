// What `init` makes on the server, and `doctor` looks for.
import { z } from "zod";
import { sameName, splitRepo } from "../forge/names.js";
import { nullOnStatus } from "../forge/rejections.js";
import type { GiteaApi } from "./api/client.js";
import { ownerAndRepo } from "./names.js";

export const TOKEN_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"];
export const WEBHOOK_PATH = "/webhooks/gitea";
export const ALLOWED_HOSTS =
  "Gitea sends webhooks to a private or loopback address only if ALLOWED_HOST_LIST, under [webhook] in its app.ini, allows it.";

const labelSchema = z.object({ name: z.string() });
const hookSchema = z.object({
  id: z.number(),
  active: z.boolean(),
  events: z.array(z.string()).nullable(),
  config: z.object({ url: z.string() }),
});

/** Needs an admin of the repo. */
export function listHooks(api: GiteaApi, repo: string): Promise<z.infer<typeof hookSchema>[]> {
  return api.list(hookSchema, ({ repos }, paging) => repos.repoListHooks(...ownerAndRepo(repo), paging));
}

/** An organisation's labels can be used in all of its repos. */
export async function hasLabel(api: GiteaApi, repo: string, label: string): Promise<boolean> {
  const isIt = ({ name }: { name: string }): boolean => sameName(label, name);
  const own = await api.list(labelSchema, ({ repos }, paging) =>
    repos.issueListLabels(...ownerAndRepo(repo), paging),
  );
  if (own.some(isIt)) return true;
  const owner = encodeURIComponent(splitRepo(repo).owner);
  const inherited = api.list(labelSchema, ({ orgs }, paging) => orgs.orgListLabels(owner, paging));
  return (await nullOnStatus([403, 404], inherited))?.some(isIt) ?? false;
}
