// GitHub redirects requests for a renamed or transferred repo, but its webhooks and answers carry only the new name.
import { z } from "zod";
import { sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GitHubContext } from "../context.js";
import { readWithEtag } from "./conditional-reads.js";

const TTL_MS = 10 * 60_000;

/** The old name under which the config has this repo, or else `repo` itself. A configured name costs no request. */
export async function configuredName(context: GitHubContext, repo: string): Promise<string> {
  const { repoNames, shared } = context;
  if (repoNames.some((name) => sameName(name, repo))) return repo;
  const key = `github:configured-as:${repo.toLowerCase()}`;
  const known = await shared.get(key);
  if (known !== null) return known;
  const name = (await findOldName(context, repo)) ?? repo;
  await shared.set(key, name, TTL_MS);
  return name;
}

/** Takes `owner/name#12` or `owner/name:branch`. */
export async function withConfiguredName(context: GitHubContext, reference: string): Promise<string> {
  const [repo = reference] = reference.split(/[#:]/);
  return (await configuredName(context, repo)) + reference.slice(repo.length);
}

async function findOldName(context: GitHubContext, repo: string): Promise<string | null> {
  const request = { route: "GET /repos/{owner}/{repo}", reply: z.object({ full_name: z.string() }) };
  for (const name of context.repoNames) {
    const found = await nullOnStatus([403, 404], readWithEtag(context, name, request));
    if (found && sameName(found.full_name, repo)) return name;
  }
  return null;
}
