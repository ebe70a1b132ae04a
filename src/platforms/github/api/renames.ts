import { z } from "zod";
import { asConfigured } from "../../forge/renames.js";
import type { GitHubContext } from "../context.js";
import { readWithEtag } from "./conditional-reads.js";

export function withConfiguredName(context: GitHubContext, reference: string): Promise<string> {
  const request = { route: "GET /repos/{owner}/{repo}", reply: z.object({ full_name: z.string() }) };
  return asConfigured(
    { ...context, platform: "github", lookUp: (repo) => readWithEtag(context, repo, request) },
    reference,
  );
}
