import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { readWhole } from "../../bodies.js";
import { download } from "../../forge/download.js";
import { addressOf, sameName } from "../../forge/names.js";
import type { GitHubContext } from "../context.js";

const PUBLIC_SITE = "https://github.com";
const IMAGE_HOSTS = [
  "https://user-images.githubusercontent.com",
  "https://private-user-images.githubusercontent.com",
];
const UPLOAD_PATH = /^\/(?:user-attachments\/(?:assets|files)|storage\/user)\//;
const REPO_UPLOAD_PATH = /^\/([^/]+\/[^/]+)\/(?:assets|files)\/\d+\//;
const IMAGE_ID = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\.\w+)?$/;
const ISSUE = "GET /repos/{owner}/{repo}/issues/{number}";
const AS_HTML = {
  accept: "application/vnd.github.html+json",
  reply: z.object({ body_html: z.string().nullish() }),
};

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
  context: GitHubContext,
  issue: Issue,
  link: string,
  maxBytes: number,
): Promise<Buffer | null> {
  const { auth, config, signal } = context;
  const { repo } = addressOf(issue);
  const url = URL.parse(link);
  const host = url && uploadHostOf(url, config.apiUrl, repo);
  if (!url || !host) return null;
  const signed = await signedUrlOf(context, issue, url);
  if (signed) return readWhole(await download(signed, null, signal), maxBytes);
  const token = host === "site" ? (await auth.credentialFor(repo, signal)).token : null;
  return readWhole(await download(url, token, signal), maxBytes);
}

/**
 * In a private repo, only a classic token can fetch an image by its link. The rendered issue has a signed URL for each
 * image, which lasts five minutes. GitHub chooses the id in both, so no comment can put another image in its place.
 */
async function signedUrlOf({ api, config }: GitHubContext, issue: Issue, link: URL): Promise<URL | null> {
  const id = IMAGE_ID.exec(link.pathname)?.[1];
  if (id === undefined) return null;

  function findIn({ body_html: html }: z.infer<typeof AS_HTML.reply>): URL | null {
    for (const [, source = ""] of (html ?? "").matchAll(/<(?:img|video)\b[^<>]*? src="([^"]+)"/g)) {
      const url = URL.parse(source.replaceAll("&amp;", "&"));
      const isSigned = url?.searchParams.has("jwt") && IMAGE_ID.exec(url.pathname)?.[1] === id;
      if (url && isSigned && uploadHostOf(url, config.apiUrl, addressOf(issue).repo)) return url;
    }
    return null;
  }

  const inDescription = findIn(await api.call(issue, { route: ISSUE, ...AS_HTML }));
  if (inDescription) return inDescription;
  const comments = await api.list(issue, { route: `${ISSUE}/comments`, ...AS_HTML });
  return comments.map(findIn).find(Boolean) ?? null;
}

/** Enterprise Server has its API under a path of the site, and the others on a subdomain. */
function siteOf(apiUrl: string): string {
  const { origin, pathname } = new URL(apiUrl);
  return pathname === "/" ? origin.replace("://api.", "://") : origin;
}
