import { z } from "zod";
import { PermanentError } from "../../common/errors.js";
import type { Issue } from "../../dispatch/issue.js";

export const accountSchema = z.object({
  id: z.number(),
  login: z.string(),
  type: z.string().default("User"),
});
export type Account = z.infer<typeof accountSchema>;

/** GitHub ignores case in logins, labels and repo names. */
export function sameName(a: string, b: string | null): boolean {
  return a.toLowerCase() === b?.toLowerCase();
}

export function splitRepo(fullName: string): { owner: string; repo: string } {
  const [, owner, repo] = /^([^/]+)\/([^/]+)$/.exec(fullName) ?? [];
  if (!owner || !repo)
    throw new PermanentError(`"${fullName}" is no GitHub repo name. Write it as owner/name.`);
  return { owner, repo };
}

export function addressOf({ identifier }: Issue): { repo: string; number: number } {
  const [, repo, number] = /^(.+)#(\d+)$/.exec(identifier) ?? [];
  if (!repo || !number)
    throw new PermanentError(`"${identifier}" is no GitHub issue. Write it as owner/name#12.`);
  return { repo, number: Number(number) };
}
