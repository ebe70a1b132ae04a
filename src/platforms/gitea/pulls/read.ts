import { z } from "zod";
import type { PullRequestFacts } from "../../code-host.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { splitTitle } from "./ensure.js";

const pullSchema = z.object({
  state: z.enum(["open", "closed"]),
  title: z.string(),
  body: z.string(),
  merged: z.boolean(),
  head: z.object({ label: z.string(), sha: z.string() }),
  base: z.object({ ref: z.string() }),
});

export async function readPull(
  { api }: GiteaContext,
  repo: string,
  number: number,
): Promise<PullRequestFacts> {
  const { merged, state, head, base, title, body } = await api.call(pullSchema, ({ repos }) =>
    repos.repoGetPullRequest(...ownerAndRepo(repo), number),
  );
  const text = { title: splitTitle(title).title, body };
  return { state: merged ? "merged" : state, branch: head.label, head: head.sha, base: base.ref, text };
}
