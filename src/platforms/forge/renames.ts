// A host redirects requests for a renamed or transferred repo, but its webhooks and answers carry only the new name.
import type { SharedState } from "../../store/shared-state.js";
import { sameName } from "./names.js";
import { nullOnStatus } from "./rejections.js";

const TTL_MS = 10 * 60_000;

export interface RepoDirectory {
  platform: string;
  repoNames: string[];
  shared: SharedState;
  lookUp(repo: string): Promise<{ full_name: string }>;
}

/**
 * Takes `owner/name`, `owner/name#12` or `owner/name:branch`, and puts in the old name under which the config has that
 * repo, if any. A configured name costs no request.
 */
export async function asConfigured(directory: RepoDirectory, reference: string): Promise<string> {
  const { platform, repoNames, shared } = directory;
  const [repo = reference] = reference.split(/[#:]/);
  if (repoNames.some((name) => sameName(name, repo))) return reference;
  const key = `${platform}:configured-as:${repo.toLowerCase()}`;
  let name = await shared.get(key);
  if (name === null) {
    name = (await findOldName(directory, repo)) ?? repo;
    await shared.set(key, name, TTL_MS);
  }
  return name + reference.slice(repo.length);
}

async function findOldName(directory: RepoDirectory, repo: string): Promise<string | null> {
  for (const name of directory.repoNames) {
    const found = await nullOnStatus([403, 404], directory.lookUp(name));
    if (found && sameName(found.full_name, repo)) return name;
  }
  return null;
}
