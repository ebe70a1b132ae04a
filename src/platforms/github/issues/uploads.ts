import type { Issue } from "../../../dispatch/model/issue.js";
import { readWhole } from "../../bodies.js";
import { download } from "../api/download.js";
import type { GitHubContext } from "../context.js";
import { addressOf, sameName } from "../names.js";

const PUBLIC_SITE = "https://github.com";
const IMAGE_HOSTS = [
  "https://user-images.githubusercontent.com",
  "https://private-user-images.githubusercontent.com",
];
const UPLOAD_PATH = /^\/(?:user-attachments\/(?:assets|files)|storage\/user)\//;
const REPO_UPLOAD_PATH = /^\/([^/]+\/[^/]+)\/(?:assets|files)\/\d+\//;

/** Which GitHub host serves this upload, or null if the URL is not one. Only `site` may be sent the token. */
export function uploadHostOf(url: URL, apiUrl: string, repo: string): "site" | "storage" | null {
  const { origin, pathname, username, password } = url;
  // An escaped slash could lead out of the uploads on a server that decodes it.
  if (username || password || /%2f|%5c/i.test(pathname)) return null;
  const site = siteOf(apiUrl);
  if (origin === site) {
    const isUpload =
      UPLOAD_PATH.test(pathname) || sameName(repo, REPO_UPLOAD_PATH.exec(pathname)?.[1] ?? null);
    return isUpload ? "site" : null;
  }
  const storage = site === PUBLIC_SITE ? IMAGE_HOSTS : [site.replace("://", "://media.")];
  return storage.includes(origin) ? "storage" : null;
}

export async function fetchUpload(
  { auth, config, signal }: GitHubContext,
  issue: Issue,
  link: string,
  maxBytes: number,
): Promise<Buffer | null> {
  const { repo } = addressOf(issue);
  const url = URL.parse(link);
  const host = url && uploadHostOf(url, config.apiUrl, repo);
  if (!url || !host) return null;
  const token = host === "site" ? (await auth.credentialFor(repo, signal)).token : null;
  return readWhole(await download(url, token, signal), maxBytes);
}

/** Enterprise Server has its API under a path of the site, and the others on a subdomain. */
function siteOf(apiUrl: string): string {
  const { origin, pathname } = new URL(apiUrl);
  return pathname === "/" ? origin.replace("://api.", "://") : origin;
}
